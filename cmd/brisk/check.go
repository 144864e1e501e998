package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brisk/brisk/cmd/brisk/internal/config"
)

type checkCommand struct{}

func (*checkCommand) manual() manual {
	return manual{
		name: "check", arguments: "FILE", summary: "find the mistakes in such a file",
		detail:   "Reads FILE and the files that it names as brisk run would, and lists its mistakes,\nor else its routes. It opens no port and writes nothing.",
		examples: []example{{"brisk.toml", "try a file before a reload"}},
	}
}

func (*checkCommand) define(*flagSet) {}

func (*checkCommand) run(_ context.Context, args []string, c console) error {
	file, err := configFile("check", args)
	if err != nil {
		return err
	}
	settings, err := config.Load(file)
	if err != nil {
		return err
	}
	for _, site := range settings.Sites {
		var addresses []string
		for _, a := range site.Listen {
			addresses = append(addresses, scheme(site.TLS())+a.String())
		}
		fmt.Fprintf(c.out, "%s on %s\n", strings.Join(site.Hosts, ", "), strings.Join(addresses, ", "))
		for _, route := range site.Routes {
			fmt.Fprintf(c.out, "    %s/ %s\n", route.Prefix, describe(route))
		}
	}
	fmt.Fprintln(c.out, "No mistakes.")
	return nil
}

func configFile(command string, args []string) (string, error) {
	if len(args) != 1 || args[0] == "" {
		return "", usagef("%s takes one file, as in brisk %[1]s brisk.toml", command)
	}
	return args[0], nil
}

func scheme(secure bool) string {
	if secure {
		return "https://"
	}
	return "http://"
}

// describe says where a route leads, and what guards it.
func describe(r config.Route) string {
	var parts []string
	switch {
	case r.Proxy != nil:
		parts = append(parts, "to "+strings.Join(r.Proxy.Backends, ", "))
	case r.Files != nil:
		parts = append(parts, "from "+r.Files.Dir)
	default:
		parts = append(parts, "redirects to "+r.Redirect.Target)
	}
	if r.Allow != nil {
		parts = append(parts, fmt.Sprint("only for ", r.Allow))
	}
	if r.Passwords != nil {
		parts = append(parts, fmt.Sprintf("users %q", slices.Sorted(maps.Keys(r.Passwords))))
	}
	if r.RateLimit > 0 {
		parts = append(parts, fmt.Sprintf("%d requests in %v", r.RateLimit, r.RateWindow))
	}
	return strings.Join(parts, "; ")
}

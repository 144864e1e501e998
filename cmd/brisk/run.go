package main

import (
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/brisk/brisk/cmd/brisk/internal/config"
	"github.com/brisk/brisk/cmd/brisk/internal/gateway"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/prefork"
)

type runCommand struct {
	host host // of which it uses the drain
	// bound holds the addresses as they were opened, with the ports that were chosen for 0.
	bound map[config.Address]net.Addr
}

func (*runCommand) manual() manual {
	return manual{
		name: "run", arguments: "[flags] FILE", summary: "run a gateway that a file describes",
		detail: `Serves the sites of a TOML file such as this one. SIGHUP applies the file again,
and loses no request. A file with a mistake leaves the old one serving.

  [[site]]
  listen = "127.0.0.1:8080"

  [[site.route]]
  path = "/api/"
  proxy = ["127.0.0.1:3001", "127.0.0.1:3002"]

  [[site.route]]
  path = "/"
  files = "public"`,
		examples: []example{{"brisk.toml", "several sites, with routes to backends and folders"}},
	}
}

func (r *runCommand) define(f *flagSet) { r.host.defineDrain(f) }

func (r *runCommand) run(ctx context.Context, args []string, c console) error {
	file, err := configFile("run", args)
	if err != nil {
		return err
	}
	c, done := c.forServing()
	defer done()
	r.bound = map[config.Address]net.Addr{}
	if prefork.IsChild() { // its master sends it the settings, since the file may have changed
		return r.prefork(c).Run(&gatewayService{Gateway: gateway.New(newLogger(c.err), c.out)})
	}
	first, err := config.Load(file)
	if err != nil {
		return err
	}
	if first.Workers > 0 {
		return r.runMaster(ctx, first, c)
	}
	return r.runAlone(ctx, first, c)
}

func (r *runCommand) runAlone(ctx context.Context, current *config.Config, c console) error {
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	logger := newLogger(c.err)
	g := gateway.New(logger, c.out)
	apply := func(next *config.Config) error {
		return g.Apply(next, func(l config.Listener) (net.Listener, error) {
			ln, err := net.Listen(l.Address.Network(), l.Address.String())
			if err != nil {
				return nil, bindMistake(next, l, err)
			}
			r.bound[l.Address] = ln.Addr()
			return ln, nil
		})
	}
	if err := apply(current); err != nil {
		return err
	}
	r.announce(current, "", c)
	for {
		select {
		case <-hangUps:
			next, err := reload(current)
			if err == nil {
				err = apply(next)
			}
			if err != nil {
				logger.Printf("brisk: reload failed, and the old settings go on serving: %s", errs.Text(err))
				continue
			}
			current = next
			logger.Print("brisk: reloaded")
		case <-ctx.Done():
			return r.host.shutDown(g.Busy(), g.Shutdown, c)
		}
	}
}

// reload reads the file of the config that is being served again.
func reload(current *config.Config) (*config.Config, error) {
	next, err := config.Load(current.File)
	if err != nil {
		return nil, err
	}
	return next, next.CanReplace(current)
}

func bindMistake(c *config.Config, l config.Listener, err error) error {
	cure := explainListen(err, address{l.Address.Host, l.Address.Port}, `"%v"`)
	return config.Mistakes{{File: c.File, Line: l.Line, Text: cure.Error()}}
}

// announce writes once, so that a reader gets all of it or none.
func (r *runCommand) announce(settings *config.Config, note string, c console) {
	var b strings.Builder
	fmt.Fprintf(&b, "Running %s%s\n\n", settings.File, note)
	for _, l := range settings.Listeners {
		what := "admin"
		if !l.Admin {
			what = "for " + strings.Join(slices.Sorted(maps.Keys(l.Hosts)), ", ")
		}
		fmt.Fprintf(&b, "    %s%v/  %s\n", scheme(l.TLS), r.bound[l.Address], what)
	}
	fmt.Fprintf(&b, "\nkill -HUP %d applies the file again. Press Ctrl-C to stop.\n", os.Getpid())
	fmt.Fprint(c.err, b.String())
}

//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"os/exec"
	"slices"
)

// findPeers finds or builds the servers that are not written in Go, and takes those that are missing out of the rows.
func (env *environment) findPeers(ctx context.Context, rows []row) {
	find := func(server string, locate func() (string, error)) string {
		if !slices.ContainsFunc(append(backendRows(rows), rows...), func(r row) bool { return slices.Contains(r.servers, server) }) {
			return ""
		}
		path, err := locate()
		if err != nil {
			leaveOut(rows, server, err)
		}
		return path
	}
	env.nginx = find(nginx, func() (string, error) { return findTool("nginx", "nginx-light") })
	env.h2o = find(h2o, func() (string, error) { return findTool("h2o", "h2o") })
	env.varnish = find(varnish, func() (string, error) { return findTool("varnishd", "varnish") })
	env.caddy = find(caddy, func() (string, error) { return env.installCaddy(ctx) })
	env.rust = map[string]string{}
	for _, server := range []string{actix, may, hyper} {
		env.rust[server] = find(server, func() (string, error) { return buildRust(ctx, server) })
	}
}

// leaveOut takes a server out of the rows, and says why. A row that calls it as a backend is left without servers.
func leaveOut(rows []row, server string, reason error) {
	log.Printf("%s is left out: %v", serverTitle(server), reason)
	for i, r := range rows {
		needed := slices.ContainsFunc(backendRows([]row{r}), func(backend row) bool { return slices.Contains(backend.servers, server) })
		rows[i].servers = slices.DeleteFunc(r.servers, func(s string) bool { return needed || s == server })
	}
}

func findTool(tool, debianPackage string) (string, error) {
	for _, name := range []string{tool, "/usr/sbin/" + tool} {
		if found, err := exec.LookPath(name); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("%s is missing; on Debian or Ubuntu: sudo apt-get install %s", tool, debianPackage)
}

//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

var gatewayRows = []row{{
	name: "gateway-file", title: "a gateway's file: by host and path to one of two backends, 256 connections",
	program: command, servers: []string{brisk, nginx, caddy}, sizesDiffer: true,
	work:    gatewayLoad{load{exchange: exchange{host: "example.test", path: "/api/hello", want: hello.want}, connections: 256}},
	targets: []target{atLeast(perCPUSecond, 1, nginx), atLeast(perCPUSecond, 2.5, caddy)},
}}

// The three files say the same. Each takes its own address and those of the backends, and serves the folder "files" beside it.
const (
	briskGateway = `[[site]]
listen = %q
hosts = ["example.test"]

[[site.route]]
path = "/api/"
proxy = [%q, %q]

[[site.route]]
path = "/"
files = "files"
`

	nginxGatewayUpstream = `upstream backend { server %s; server %s; keepalive 512; keepalive_requests 1000000000; }`
	nginxGateway         = `; server_name example.test; root files`

	caddyGateway = `{
	admin off
	persist_config off
	auto_https off
}
http://example.test:%s {
	bind 127.0.0.1
	handle /api/* {
		reverse_proxy %s %s {
			lb_policy round_robin
			transport http {
				keepalive_idle_conns_per_host 512
				compression off
			}
		}
	}
	handle {
		root %q
		file_server
	}
}
`
)

// gatewayLoad is a load on a gateway whose two backends share the load's core.
type gatewayLoad struct{ load }

func (gatewayLoad) backendRow() row { return withBackend{}.backendRow() }

func (l gatewayLoad) start(t *trial, cores, files string) (*process, error) {
	var backends [2]string
	for i := range backends {
		backend := &trial{environment: t.environment, ctx: t.ctx, row: l.backendRow(), server: floor, dir: filepath.Join(t.dir, fmt.Sprint("backend", i))}
		_, err := backend.serve(t.loadCore)
		if t.processes = append(t.processes, backend.processes...); err != nil {
			return nil, fmt.Errorf("a backend: %w", err)
		}
		backends[i] = backend.addr
	}

	config := filepath.Join(t.dir, "config")
	var text string
	var env, argv []string
	switch t.server {
	case nginx:
		site := nginxGateway + strings.Replace(nginxProxy, "location /", "location /api/", 1)
		text = fmt.Sprintf(nginxConfig, fmt.Sprintf(nginxGatewayUpstream, backends[0], backends[1]), t.addr, site)
		argv = []string{t.nginx, "-p", t.dir, "-c", config, "-e", "stderr"}
	case caddy:
		_, port, _ := strings.Cut(t.addr, ":")
		text = fmt.Sprintf(caddyGateway, port, backends[0], backends[1], files)
		env = []string{"XDG_DATA_HOME=" + t.dir, "XDG_CONFIG_HOME=" + t.dir}
		argv = []string{t.caddy, "run", "--adapter", "caddyfile", "--config", config}
	default:
		text = fmt.Sprintf(briskGateway, t.addr, backends[0], backends[1])
		argv = []string{t.binary(command, brisk), "run", config}
	}
	if err := os.WriteFile(config, []byte(text), 0o644); err != nil {
		return nil, err
	}
	return t.start(cores, env, argv[0], argv[1:]...)
}

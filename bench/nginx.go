//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/brisk/brisk/bench/workload"
)

// nginxConfig is one worker, tuned for static files. It writes only to the trial's folder.
const nginxConfig = `daemon off;
worker_processes 1;
pid nginx.pid;
error_log stderr;
events { worker_connections 1000; }
http {
	access_log off;
	server_tokens off;
	sendfile on;
	tcp_nopush on;
	open_file_cache max=16;
	keepalive_requests 1000000000;
	client_body_temp_path temp;
	fastcgi_temp_path temp;
	proxy_temp_path temp;
	scgi_temp_path temp;
	uwsgi_temp_path temp;
	%s
	server { listen %s backlog=4096 %s }
}
`

// nginxProxy keeps its connections to the backend, and sends it the fields that the other proxies do.
const (
	nginxUpstream = `upstream backend { server %s; keepalive 512; keepalive_requests 1000000000; }`
	nginxProxy    = `; location / {
		sendfile off;
		tcp_nopush off;
		proxy_pass http://backend;
		proxy_http_version 1.1;
		proxy_set_header Connection "";
		proxy_set_header Host $http_host;
		proxy_set_header X-Forwarded-For $remote_addr;
		proxy_set_header X-Forwarded-Host $http_host;
		proxy_set_header X-Forwarded-Proto $scheme;
	}`
)

// nginxFixedReplies stands in for the hello and techempower programs. Unlike them it serialises no JSON.
var nginxFixedReplies = fmt.Sprintf(`; location / { default_type %q; return 200 %q; } location = /json { default_type %q; return 200 %q; }`,
	workload.TextType, workload.Hello, workload.JSONType, workload.NewMessageJSON())

// startNginx starts a server with site after the options of its listen directive, or a proxy if the trial has a backend.
func (t *trial) startNginx(cores, site string) (*process, error) {
	config := filepath.Join(t.dir, "nginx.conf")
	var upstream string
	if t.backend != "" {
		upstream, site = fmt.Sprintf(nginxUpstream, t.backend), nginxProxy
	}
	if err := os.WriteFile(config, fmt.Appendf(nil, nginxConfig, upstream, t.addr, site), 0o644); err != nil {
		return nil, err
	}
	return t.start(cores, nil, t.nginx, "-p", t.dir, "-c", config, "-e", "stderr")
}

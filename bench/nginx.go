//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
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
	server { listen %s backlog=4096 %s }
}
`

// startNginx starts a server with site after the options of its listen directive.
func (t *trial) startNginx(cores, site string) (*process, error) {
	config := filepath.Join(t.dir, "nginx.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, nginxConfig, t.addr, site), 0o644); err != nil {
		return nil, err
	}
	return t.start(cores, nil, t.nginx, "-p", t.dir, "-c", config, "-e", "stderr")
}

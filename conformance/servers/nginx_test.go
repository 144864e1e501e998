//go:build unix

package servers

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const nginxConfig = `
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {}
http {
	access_log off;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	default_type text/plain;
	client_max_body_size 1m;
	server {
		listen %s;
		root .;
		absolute_redirect off;
		location = /hello    { return 200 "hello"; }
		location = /empty    { return 204; }
		location = /file     { gzip on; gzip_types text/plain; }
		location = /unsized  { alias file; gzip on; gzip_types text/plain; chunked_transfer_encoding off; }
		location = /brief    { keepalive_timeout 50ms; return 200 "hello"; }
		location = /d/move   { return 302 ../hello; }
		location = /loop     { return 307 /loop; }
		location = /cookies  { %s return 200 "hello"; }
	}
}`

// startNginx returns the address of an nginx that ends with the test. The options follow that address in its configuration.
func startNginx(t *testing.T, options string) string {
	program, err := exec.LookPath("nginx")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/nginx"); err != nil {
			t.Fatal("nginx is missing; on Debian or Ubuntu: sudo apt-get install nginx-light")
		}
	}
	ln, err := net.Listen("tcp4", "127.0.0.1:0")
	check(t, err)
	addr := ln.Addr().String()
	ln.Close()

	var cookies strings.Builder
	for i := range cookieCount {
		fmt.Fprintf(&cookies, "add_header Set-Cookie c%d=%s;\n", i, cookieValue)
	}
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "file"), []byte(fileText), 0o644))
	check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxConfig, addr+options, &cookies), 0o644))

	cmd := exec.CommandContext(t.Context(), program, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	cmd.Stderr = t.Output()
	check(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	t.Cleanup(func() { <-exited })
	for {
		if conn, err := net.Dial("tcp4", addr); err == nil {
			conn.Close()
			return addr
		}
		select {
		case <-exited:
			t.Fatal("nginx ended: ", cmd.ProcessState)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func TestClientGetsAlongWithNginx(t *testing.T) { getAlong(t, startNginx(t, "")) }

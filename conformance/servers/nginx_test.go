//go:build unix

package servers

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const nginxConfig = `
daemon off;
master_process off;
pid nginx.pid;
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

// startNginx returns the address of an nginx that ends with the test.
func startNginx(t *testing.T) string {
	program, err := exec.LookPath("nginx")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/nginx"); err != nil {
			t.Fatal("nginx is missing; on Debian or Ubuntu: sudo apt-get install nginx-light")
		}
	}
	// nginx takes over a socket that is listening already, so no port can be lost to another process.
	ln, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IP{127, 0, 0, 1}})
	check(t, err)
	defer ln.Close()
	socket, err := ln.File()
	check(t, err)
	defer socket.Close()

	var cookies strings.Builder
	for i := range cookieCount {
		fmt.Fprintf(&cookies, "add_header Set-Cookie c%d=%s;\n", i, cookieValue)
	}
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "file"), []byte(fileText), 0o644))
	check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxConfig, ln.Addr(), &cookies), 0o644))

	cmd := exec.CommandContext(t.Context(), program, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	cmd.Env, cmd.ExtraFiles, cmd.Stderr = []string{"NGINX=3;"}, []*os.File{socket}, t.Output()
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, time.Second
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return ln.Addr().String()
}

func TestClientGetsAlongWithNginx(t *testing.T) { getAlong(t, startNginx(t)) }

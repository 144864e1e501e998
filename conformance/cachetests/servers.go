//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const (
	originPort = 8000
	origin     = "127.0.0.1:8000"
	// patience bounds the whole run. Only one that fails takes that long.
	patience = 3 * time.Minute
)

// A cache is a server under test. command returns what starts it on addr.
type cache struct {
	name    string
	command func(l *lab, addr string) ([]string, error)
}

// caches has brisk first. The others are set up as the suite's own Dockerfile has them.
var caches = []cache{
	{"brisk", func(l *lab, addr string) ([]string, error) {
		return []string{filepath.Join(l.dir, "brisk"), "proxy", "-addr", addr, "-to", origin, "-cache", "64MB"}, nil
	}},
	{"nginx", func(l *lab, addr string) ([]string, error) {
		config := filepath.Join(l.temp, "nginx.conf")
		return []string{"nginx", "-p", l.temp, "-c", config, "-e", "stderr"}, os.WriteFile(config, fmt.Appendf(nil, nginxConfig, addr, origin), 0o644)
	}},
	{"Varnish", func(l *lab, addr string) ([]string, error) {
		return []string{"varnishd", "-F", "-j", "none", "-n", filepath.Join(l.temp, "varnish"), "-T", "none", "-a", addr, "-b", origin,
			"-p", "default_ttl=0", "-p", "default_grace=0", "-p", "default_keep=3600", "-s", "malloc,64M"}, nil
	}},
}

const nginxConfig = `daemon off;
master_process off;
user root;
pid nginx.pid;
events { worker_connections 1000; }
http {
	access_log off;
	client_body_temp_path temp;
	fastcgi_temp_path temp;
	proxy_temp_path temp;
	scgi_temp_path temp;
	uwsgi_temp_path temp;
	proxy_cache_path nginx levels=1:2 keys_zone=tests:8m max_size=1000m inactive=600m;
	server {
		listen %s;
		location / { proxy_pass http://%s; proxy_cache tests; proxy_cache_revalidate on; }
	}
}
`

// A lab owns the processes of one run, and a folder for their files.
type lab struct {
	dir, temp string
	ctx       context.Context
	cancel    context.CancelFunc
	servers   sync.WaitGroup
}

func newLab(dir string) (*lab, error) {
	temp, err := os.MkdirTemp("", "brisk-cachetests-")
	if err != nil {
		return nil, err
	}
	l := &lab{dir: dir, temp: temp}
	l.ctx, l.cancel = context.WithTimeout(context.Background(), patience)
	return l, nil
}

func (l *lab) close() {
	l.cancel()
	l.servers.Wait()
	os.RemoveAll(l.temp)
}

// command returns one that ends with the lab, and so do its children.
func (l *lab) command(args ...string) *exec.Cmd {
	program := args[0]
	if _, err := exec.LookPath(program); err != nil {
		program = filepath.Join("/usr/sbin", program)
	}
	cmd := exec.CommandContext(l.ctx, program, args[1:]...)
	cmd.Dir = suiteDir(l.dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// serve starts a server, and waits until it listens on addr. Its output is kept in the lab's dir.
func (l *lab) serve(name, addr string, cmd *exec.Cmd) error {
	output, err := os.Create(filepath.Join(l.dir, name+".log"))
	if err != nil {
		return err
	}
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); os.IsNotExist(err) {
		return fmt.Errorf("%s is not installed", filepath.Base(cmd.Path))
	} else if err != nil {
		return err
	}
	ended := make(chan error, 1)
	l.servers.Go(func() { ended <- cmd.Wait() })
	for {
		if c, err := net.Dial("tcp", addr); err == nil {
			return c.Close()
		}
		select {
		case err := <-ended:
			return fmt.Errorf("%s ended (%v): see %s", name, err, output.Name())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (l *lab) startOrigin() error {
	cmd := l.command("node", "package/server/server.mjs")
	cmd.Env = append(os.Environ(), "npm_config_protocol=http", "npm_config_port="+strconv.Itoa(originPort),
		"npm_config_pidfile="+filepath.Join(l.temp, "origin.pid"))
	return l.serve("origin", origin, cmd)
}

func (l *lab) test(c cache, port int) (r report, err error) {
	addr := "127.0.0.1:" + strconv.Itoa(port)
	args, err := c.command(l, addr)
	if err == nil {
		err = l.serve(c.name, addr, l.command(args...))
	}
	if err != nil {
		return nil, err
	}
	client := l.command("node", "--no-warnings", "client.mjs", "http://"+addr)
	client.Stderr = os.Stderr
	output, err := client.Output()
	if err != nil {
		return nil, fmt.Errorf("the suite's client: %w", err)
	}
	err = json.Unmarshal(output, &r)
	return r, err
}

//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A trial is one measurement of one server. It owns a folder and the processes that it starts.
type trial struct {
	*environment
	ctx    context.Context
	row    row
	server string
	round  int

	dir       string
	addr      string // set by serve
	backend   string // set by withBackend
	processes []*process
	conns     []net.Conn // from dialLive
}

func (t *trial) run() (s sample, err error) {
	if t.dir, err = os.MkdirTemp("", "brisk-bench-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(t.dir)
	s, err = t.row.work.measure(t)
	closeAll(t.conns)
	for _, p := range slices.Backward(t.processes) {
		err = errors.Join(err, p.stop(5*time.Second))
		output := p.output()
		if report := fmt.Sprintf("%s printed:\n%.3000s", p.name, output); err != nil && output != "" && !strings.Contains(err.Error(), report) {
			err = fmt.Errorf("%w\n%s", err, report)
		}
	}
	return s, err
}

// startProgram runs the row's program, as built for this trial's server.
func (t *trial) startProgram(cores string, args ...string) (*process, error) {
	if t.server == lean {
		args = append(args, "-reducememory")
	}
	if *profile {
		args = append(args, "-cpuprofile", t.profilePath(t.row, t.server, strconv.Itoa(t.round)))
	}
	return t.start(cores, nil, t.binary(t.row.program, t.server), append(args, t.row.args...)...)
}

// A starter is work that starts its servers itself.
type starter interface {
	start(t *trial, cores, files string) (*process, error)
}

// serve starts the server on a free loopback port, and waits until it listens.
func (t *trial) serve(cores string) (server *process, err error) {
	files, err := t.writeFiles()
	if err != nil {
		return nil, err
	}
	ln, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	t.addr = ln.Addr().String()
	ln.Close()
	if streams, ok := t.row.work.(streamLoad); ok && !inGo(t.server) {
		server, err = streams.startPeer(t, cores, files)
	} else if site, ok := t.row.work.(starter); ok {
		server, err = site.start(t, cores, files)
	} else if isRust(t.server) {
		server, err = t.start(cores, nil, t.rust[t.server], t.addr)
	} else if t.server == nginx && (t.row.program == "hello" || t.row.program == "techempower") {
		server, err = t.startNginx(cores, nginxFixedReplies)
	} else if t.server == caddy {
		server, err = t.startCaddy(cores)
	} else if t.server == nginx {
		server, err = t.startNginx(cores, fmt.Sprintf("; root %q;", files))
	} else {
		server, err = t.startProgram(cores, "-addr", t.addr, "-dir", files)
	}
	if err != nil {
		return nil, err
	}
	return server, t.await("the server to listen", 5*time.Millisecond, func() (bool, error) {
		if server.ended() {
			return false, fmt.Errorf("the server ended: %v", server.err)
		}
		c, err := net.Dial("tcp4", t.addr)
		if err == nil {
			c.Close()
		}
		return err == nil, nil
	})
}

// writeFiles lays out staticFiles as a deployed site has them: written some time ago,
// and readable by nginx's unprivileged worker.
func (t *trial) writeFiles() (string, error) {
	dir := filepath.Join(t.dir, "files")
	err := errors.Join(os.MkdirAll(dir, 0o755), os.Chmod(dir, 0o755), os.Chmod(t.dir, 0o755))
	deployed := time.Now().Add(-time.Hour)
	for name, content := range staticFiles {
		name = filepath.Join(dir, name)
		err = errors.Join(err, os.WriteFile(name, content, 0o644), os.Chmod(name, 0o644), os.Chtimes(name, deployed, deployed))
	}
	return dir, err
}

// result waits for a process to end, and decodes the last line that it printed.
func (t *trial) result(p *process, limit time.Duration, into any) error {
	if err := t.awaitEnd(p, limit); err != nil {
		return err
	}
	output := strings.TrimSpace(p.output())
	return json.Unmarshal([]byte(output[strings.LastIndex(output, "\n")+1:]), into)
}

func (t *trial) awaitEnd(p *process, limit time.Duration) error {
	select {
	case <-p.exited:
	case <-t.ctx.Done():
		return t.ctx.Err()
	case <-time.After(limit):
		return fmt.Errorf("%s did not end within %v", p.name, limit)
	}
	if p.err != nil {
		return fmt.Errorf("%s: %w", p.name, p.err)
	}
	return nil
}

// await polls until ready reports true or an error, or patience runs out.
func (t *trial) await(what string, interval time.Duration, ready func() (bool, error)) error {
	return t.awaitWithin(patience, what, interval, ready)
}

func (t *trial) awaitWithin(limit time.Duration, what string, interval time.Duration, ready func() (bool, error)) error {
	for end := time.Now().Add(limit); time.Now().Before(end); {
		if ok, err := ready(); ok || err != nil {
			return err
		}
		if err := t.sleep(interval); err != nil {
			return err
		}
	}
	return fmt.Errorf("waited %v for %s", limit, what)
}

func (t *trial) sleep(d time.Duration) error {
	select {
	case <-t.ctx.Done():
		return t.ctx.Err()
	case <-time.After(d):
		return nil
	}
}

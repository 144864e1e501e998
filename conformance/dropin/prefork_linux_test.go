package dropin

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/brisk/brisk/conformance/scratch"
	"github.com/brisk/brisk/internal/dev/testwait"
)

const patience = time.Minute

// post is never repeated by net/http, so it shows every failure.
func post(client *http.Client, url string) (string, error) {
	resp, err := client.Post(url, "text/plain", strings.NewReader("x"))
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = &http.ProtocolError{ErrorString: resp.Status}
	}
	return string(body), err
}

func startFiber(t *testing.T) (master *exec.Cmd, url string) {
	m := newProgram(t, "fiber", append(scratch.ReplaceLines(checkout(t)), "require github.com/gofiber/fiber/v3 v3.7.0"))
	goIn(t, m, "build", "-ldflags=-s -w", "-o", "app")
	ln, err := net.Listen("tcp4", "127.0.0.1:0")
	check(t, err)
	ln.Close()

	ctx, kill := context.WithTimeout(t.Context(), 3*patience)
	t.Cleanup(kill)
	master = exec.CommandContext(ctx, filepath.Join(m.Dir, "app"), ln.Addr().String())
	master.Env, master.Stderr = append(os.Environ(), "GOMAXPROCS=2"), os.Stderr
	check(t, master.Start())
	return master, "http://" + ln.Addr().String()
}

// A crowd keeps calling /pid, and notes who answered.
type crowd struct {
	mu      sync.Mutex
	answers map[string]int
}

func (c *crowd) run(t *testing.T, url string) (stop func()) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	var callers sync.WaitGroup
	for i := range 16 {
		client := &http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: i%2 == 0}}
		callers.Go(func() {
			defer client.CloseIdleConnections()
			for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
				pid, err := post(client, url+"/pid")
				if err != nil {
					t.Errorf("a request failed: %v", err)
					return
				}
				c.mu.Lock()
				c.answers[pid]++
				c.mu.Unlock()
			}
		})
	}
	return func() { cancel(); callers.Wait() }
}

// workers counts those that have answered, and those of them that have not exited.
func (c *crowd) workers() (seen, alive, requests int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for pid, n := range c.answers {
		if _, err := os.Stat("/proc/" + pid); err == nil {
			alive++
		}
		requests += n
	}
	return len(c.answers), alive, requests
}

func TestFiberWithPreforkReloadsAndDrainsWithoutAFailure(t *testing.T) {
	t.Parallel()
	master, url := startFiber(t)
	client := &http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}
	var connType string
	testwait.Until(t, "the app answers", func() bool { connType, _ = post(client, url+"/conn"); return connType != "" })
	if !strings.HasPrefix(connType, "*engine.") {
		t.Errorf("the app's connection is a %s, and so not on the engine", connType)
	}

	c := &crowd{answers: map[string]int{}}
	stop := c.run(t, url)
	defer stop()
	for generation := 1; ; generation++ {
		testwait.Until(t, "two new workers serve alone", func() bool {
			seen, alive, _ := c.workers()
			return t.Failed() || seen == 2*generation && alive == 2
		})
		if generation == 3 {
			break
		}
		check(t, master.Process.Signal(syscall.SIGHUP))
	}
	stop()

	inFlight, err := client.Post(url+"/until-drain", "", nil)
	check(t, err)
	defer inFlight.Body.Close()
	check(t, master.Process.Signal(syscall.SIGTERM))
	if body, err := io.ReadAll(inFlight.Body); string(body) != "whole" || err != nil {
		t.Errorf("the response in flight was %q: %v", body, err)
	}
	check(t, master.Wait())
	_, alive, requests := c.workers()
	if t.Logf("%d requests across two reloads", requests); alive > 0 {
		t.Errorf("%d workers outlived the master", alive)
	}
}

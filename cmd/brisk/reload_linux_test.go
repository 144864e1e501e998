package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// A runningGateway is brisk run in front of a backend that counts its calls, and echoes on an upgraded connection.
type runningGateway struct {
	*process
	t         *testing.T
	file, top string
	backend   string
	reloads   int
}

// eachProcessModel runs test in a single process, and with two workers.
func eachProcessModel(t *testing.T, test func(*testing.T, *runningGateway)) {
	t.Parallel()
	for name, top := range map[string]string{"single": "", "prefork": "workers = 2\n"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newRunningGateway(t, top))
		})
	}
}

func newRunningGateway(t *testing.T, top string) *runningGateway {
	var calls atomic.Int32
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") == "" {
			w.Header().Set("Cache-Control", "max-age=600")
			fmt.Fprint(w, calls.Add(1))
			return
		}
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		_, _ = io.Copy(conn, conn)
	}))
	t.Cleanup(backend.Close)
	return &runningGateway{t: t, file: filepath.Join(t.TempDir(), "brisk.toml"), top: top, backend: backend.URL}
}

// site returns one whose only route goes to the backend.
func (g *runningGateway) site(listen, keys string) string {
	return fmt.Sprintf("[[site]]\nlisten = [%s]\n[[site.route]]\npath = '/'\nproxy = %q\n%s\n", listen, g.backend, keys)
}

func (g *runningGateway) start(text string) {
	must(g.t, os.WriteFile(g.file, []byte(g.top+text), 0o644))
	g.process = start(g.t, "", "run", g.file).awaitBanner(g.t)
}

// reload returns the log from the result of this reload on.
func (g *runningGateway) reload(text string) string {
	g.t.Helper()
	must(g.t, os.WriteFile(g.file, []byte(g.top+text), 0o644))
	must(g.t, g.Process.Signal(syscall.SIGHUP))
	g.reloads++
	log := g.err.await(g.t, fmt.Sprintf(`(?s)(.*?: reload(ed| failed)[^\n]*\n){%d}`, g.reloads))
	return log[strings.LastIndex(log, ": reload"):]
}

// freshClient opens a connection for each request, so that a few requests reach every worker.
var freshClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// spareAddress is on a loopback address of its own, where no other test takes the port meanwhile.
func spareAddress(t *testing.T) string {
	ln, err := net.Listen("tcp", fmt.Sprintf("127.0.21.%d:0", spareAddresses.Add(1)%250+1))
	must(t, err)
	defer ln.Close()
	return ln.Addr().String()
}

var spareAddresses atomic.Uint32

// openWebSocket returns a function that sends a frame and expects it back.
func openWebSocket(t *testing.T, address string) (echo func()) {
	conn, err := net.Dial("tcp", address)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	fmt.Fprint(conn, "GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
	in := bufio.NewReader(conn)
	resp, err := http.ReadResponse(in, nil)
	must(t, err)
	resp.Body.Close()
	return func() {
		t.Helper()
		const frame = "\x81\x02hi"
		fmt.Fprint(conn, frame)
		got, _ := in.Peek(len(frame))
		equal(t, "the echo", string(got), frame)
		_, _ = in.Discard(len(got))
	}
}

func TestReloadsUnderLoadLoseNoRequest(t *testing.T) {
	eachProcessModel(t, func(t *testing.T, g *runningGateway) {
		g.start(g.site("0", ""))
		echo := openWebSocket(t, strings.TrimPrefix(g.url, "http://"))
		var clients sync.WaitGroup
		answered, done := make(chan struct{}), make(chan struct{})
		for _, client := range []*http.Client{freshClient, freshClient, plainClient, plainClient} {
			clients.Go(func() {
				for {
					resp, err := client.Post(g.url, "text/plain", strings.NewReader("never sent twice"))
					if err == nil {
						_, err = io.Copy(io.Discard, resp.Body)
						resp.Body.Close()
					}
					if err != nil || resp.StatusCode != 200 {
						t.Errorf("got %v, %v", resp, err)
					}
					select {
					case answered <- struct{}{}:
					case <-done:
						return
					default:
					}
				}
			})
		}
		defer clients.Wait()
		defer close(done)
		for i := range 10 {
			extra := spareAddress(t)
			contains(t, g.reload(g.site(fmt.Sprintf("0, %q", extra), fmt.Sprintf("timeout = %d\nheaders.X-File = '%[1]d'", 60+i))), "reloaded")
			equal(t, "the file", ask(t, freshClient, "GET", "http://"+extra).Header.Get("X-File"), fmt.Sprint(60+i))
			for range 20 {
				<-answered
			}
			echo()
		}
	})
}

func TestARemovedListenerClosesItsPortAndKeepsItsWebSockets(t *testing.T) {
	eachProcessModel(t, func(t *testing.T, g *runningGateway) {
		removed := spareAddress(t)
		both := g.site(fmt.Sprintf("0, %q", removed), "")
		g.start(both)
		echo := openWebSocket(t, removed)
		contains(t, g.reload(g.site("0", "")), "reloaded")
		echo()
		contains(t, g.reload(both), "reloaded") // which could not bind it if any process still had it
		ask(t, freshClient, "GET", "http://"+removed).is(t, 200, "")
		echo()
	})
}

func TestABadFileOrPortLeavesTheOldFileServing(t *testing.T) {
	eachProcessModel(t, func(t *testing.T, g *runningGateway) {
		g.start(g.site("0", "headers.X-File = 'old'"))
		spare := spareAddress(t)
		taken, err := net.Listen("tcp", spareAddress(t))
		must(t, err)
		defer taken.Close()
		must(t, os.Symlink("gone/log", g.file+".log")) // which only the process that opens it finds out
		for text, want := range map[string]string{
			g.site("0", "cach = '1MB'"):                                              "did you mean cache?",
			g.site(fmt.Sprintf("%q, %q", spare, taken.Addr()), ""):                   "is in use",
			"access_log = 'brisk.toml.log'\n" + g.site(fmt.Sprintf("%q", spare), ""): "brisk.toml.log: no such file",
		} {
			contains(t, g.reload(text), "reload failed", "brisk.toml", want)
		}
		g.top = "workers = 3\n"
		contains(t, g.reload(g.site("0", "")), "workers cannot change")
		ln, err := net.Listen("tcp", spare)
		must(t, err)
		ln.Close()

		if workers := g.children(t); len(workers) > 0 {
			get(t, g.url) // a worker has started
			must(t, os.WriteFile(g.file, []byte("broken"), 0o644))
			for _, pid := range workers {
				must(t, syscall.Kill(pid, syscall.SIGKILL))
				g.err.await(t, fmt.Sprintf(`pid %d\) ended`, pid))
			}
		}
		equal(t, "the file", ask(t, freshClient, "GET", g.url).Header.Get("X-File"), "old")
	})
}

func TestARateLimitHoldsAcrossWorkersAndReloads(t *testing.T) {
	eachProcessModel(t, func(t *testing.T, g *runningGateway) {
		g.start(g.site("0", "rate_limit = '20/h'"))
		for i := range 30 {
			if i == 10 {
				contains(t, g.reload(g.site("0", "rate_limit = '20/h'\ntimeout = 99")), "reloaded")
			}
			ask(t, freshClient, "GET", g.url).is(t, map[bool]int{true: 200, false: 429}[i < 20], "")
		}
	})
}

func TestTheCacheSurvivesAReloadAndAPurgeReachesEveryWorker(t *testing.T) {
	eachProcessModel(t, func(t *testing.T, g *runningGateway) {
		admin := spareAddress(t)
		g.top += fmt.Sprintf("admin = %q\n", admin)
		g.start(g.site("0", "cache = '1MB'"))
		contains(t, g.reload(g.site("0", "cache = '1MB'")), "reloaded") // every worker is up
		answers := func() map[string]bool {
			seen := map[string]bool{}
			for range 30 {
				seen[ask(t, freshClient, "GET", g.url).body] = true
			}
			return seen
		}
		before := answers()
		contains(t, g.reload(g.site("0", "cache = '1MB'\ntimeout = 99")), "reloaded")
		equal(t, "the answers after a reload", fmt.Sprint(answers()), fmt.Sprint(before))
		resp, err := freshClient.Post("http://"+admin+"/purge", "text/plain", strings.NewReader(g.url+"/"))
		must(t, err)
		resp.Body.Close()
		for body := range answers() {
			equal(t, "an old answer after a purge", before[body], false)
		}
	})
}

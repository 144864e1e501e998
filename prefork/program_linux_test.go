package prefork

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/preforkipc"
	"github.com/brisk/brisk/middleware"
	"github.com/brisk/brisk/shared"
	"github.com/brisk/brisk/websocket"
)

const programVariable = "PREFORK_TEST_PROGRAM"

// A program is what the test binary does when a test runs it again. It prints its events, one to a line.
type program struct {
	Reuseport, Pin bool
	Workers        int
	Threshold      int
	Producer       string // "linked" or "unlinked"
	Serve          string // "framework", "net/http", "nethttp", "embed", "key first" or "certificate first"
	Dir, Addr      string
	FrozenBeats    int
	Grace          time.Duration
	ReloadGrace    time.Duration
	ExitAtDeath    bool
	NeverExit      bool
	Activated      bool
}

func TestMain(m *testing.M) {
	settings := os.Getenv(programVariable)
	if settings == "" {
		os.Exit(m.Run())
	}
	var p program
	check(json.Unmarshal([]byte(settings), &p))
	if p.Activated && !IsChild() {
		check(os.Setenv("LISTEN_PID", strconv.Itoa(os.Getpid())))
	}
	fmt.Println(map[bool]string{false: "master", true: "worker"}[IsChild()], "returned", p.run())
	if p.NeverExit {
		time.Sleep(2 * patience)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (p program) run() error {
	server := &brisk.Server{Handler: p.handler(), H2C: true}
	pre := New(server)
	pre.Reuseport, pre.PinWorkers, pre.Workers, pre.RecoverThreshold = p.Reuseport, p.Pin, p.Workers, cmp.Or(p.Threshold, 20)
	pre.timing, pre.ShutdownGracePeriod = p.timing(), p.Grace
	pre.ReloadGracePeriod = p.ReloadGrace
	pre.OnChildSpawn = func(pid int) error { fmt.Println("spawned", pid); return nil }
	pre.OnChildRecover = func(old, pid int) { fmt.Println("recovered", old, pid) }
	pre.OnMasterDeath = func() {
		if fmt.Println("orphaned"); p.ExitAtDeath {
			os.Exit(1)
		}
	}
	if p.Producer != "" {
		pre.CommandProducer = p.produce
	}
	return p.serve(pre, server)
}

// timing makes what a test waits for short, and what it must not run into long.
func (p program) timing() timing {
	t := defaultTiming
	t.heartbeat, t.stable, t.maxBackOff = 100*time.Millisecond, 20*time.Millisecond, 20*time.Millisecond
	t.lateAfter, t.frozenAfter = 1000, 1000
	t.stop, t.reload = preforkipc.Limits{Idle: 100 * time.Millisecond, Total: patience}, preforkipc.Limits{Idle: patience / 2, Total: patience}
	if p.FrozenBeats > 0 {
		t.frozenAfter = p.FrozenBeats
	}
	if p.Serve == "net/http" {
		t.foreignReady, t.reload.Idle = 50*time.Millisecond, 50*time.Millisecond
	}
	return t
}

func (p program) produce(files []*os.File) (*exec.Cmd, error) {
	fmt.Println("files", len(files))
	cmd := exec.Command(os.Args[0])
	cmd.Env = []string{preforkipc.ChildVariable + "=1", programVariable + "=" + os.Getenv(programVariable), "GORACE=" + os.Getenv("GORACE")}
	if p.Producer == "linked" {
		cmd.Env = append(os.Environ(), cmd.Env...)
	}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = os.Stdout, os.Stderr, files
	return cmd, cmd.Start()
}

func (p program) serve(pre *Prefork, server *brisk.Server) error {
	addr := cmp.Or(p.Addr, "127.0.0.1:0")
	announced := func(ln net.Listener) net.Listener { fmt.Println("listening", ln.Addr()); return ln }
	certificate, key := p.Dir+"/certificate", p.Dir+"/key"
	pre.ServeFunc = func(ln net.Listener) error { return server.Serve(announced(ln)) }
	pre.ServeTLSFunc = func(ln net.Listener, c, k string) error { return server.ServeTLS(announced(ln), c, k) }
	pre.ServeTLSEmbedFunc = func(ln net.Listener, c, k []byte) error { return server.ServeTLSEmbed(announced(ln), c, k) }
	switch p.Serve {
	case "key first":
		return pre.ListenAndServeTLS(addr, key, certificate)
	case "certificate first":
		return pre.ListenAndServeTLS(addr, certificate, key)
	case "embed":
		return pre.ListenAndServeTLSEmbed(addr, must(os.ReadFile(certificate)), must(os.ReadFile(key)))
	case "framework":
		config := &tls.Config{Certificates: []tls.Certificate{must(tls.LoadX509KeyPair(certificate, key))}}
		pre.ServeFunc = func(ln net.Listener) error { return server.Serve(tls.NewListener(announced(ln), config)) }
	case "nethttp":
		standard := p.standardServer()
		pre.ServeFunc = func(ln net.Listener) error { return standard.Serve(announced(ln)) }
	case "net/http":
		pre.ServeFunc = func(ln net.Listener) error {
			return http.Serve(announced(ln), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, os.Getpid()) }))
		}
	}
	return pre.ListenAndServe(addr)
}

func (p program) handler() brisk.RequestHandler {
	limited := sync.OnceValue(func() brisk.RequestHandler {
		store := middleware.NewSharedStore(must(shared.OpenCache("limits", shared.CacheConfig{})))
		limit := middleware.RateLimit(middleware.RateLimitConfig{Limit: 100, Window: time.Hour, Store: store})
		return limit(func(ctx *brisk.RequestCtx) { fmt.Fprint(ctx, true) })
	})
	return func(ctx *brisk.RequestCtx) {
		if string(ctx.Path()) == "/limit" {
			limited()(ctx)
		} else if string(ctx.Path()) == "/socket" {
			check(websocket.Accept(ctx, nil, echo))
		} else if answer, ok := p.answer(string(ctx.Path())); ok {
			fmt.Fprint(ctx, answer)
		} else {
			fmt.Fprint(ctx, os.Getpid())
		}
	}
}

func echo(c *websocket.Conn) {
	for {
		kind, message, err := c.Read(context.Background())
		if err != nil || c.Write(context.Background(), kind, message) != nil {
			return
		}
	}
}

func (p program) answer(path string) (any, bool) {
	switch path {
	case "/slow":
		fmt.Println("handling")
		for _, err := os.Stat(p.Dir + "/release"); err != nil; _, err = os.Stat(p.Dir + "/release") {
			time.Sleep(10 * time.Millisecond)
		}
	case "/busy":
		spin(time.Duration(p.FrozenBeats) * p.timing().heartbeat * 5 / 4)
	case "/release":
		return os.Getenv("RELEASE"), true
	case "/index":
		return fmt.Sprint(Index(), " of GOMAXPROCS ", runtime.GOMAXPROCS(0)), true
	case "/cores":
		return coresOfThreads(), true
	case "/orphan":
		return string(must(exec.Command("sh", "-c", "true & printf $!").Output())), true
	case "/take":
		n, _, err := testCache().Increment("taken", 1, time.Hour)
		return must(n, err) <= 100, true
	case "/count":
		return must(shared.OpenCounter("count")).Add(1), true
	case "/stats":
		stats := must(shared.Stats())
		return fmt.Sprint(stats.AcceptedConns, stats.NewConns+stats.ActiveConns+stats.IdleConns), true
	case "/write":
		go writeForEver()
	case "/read":
		return readAll(), true
	}
	return nil, false
}

func spin(d time.Duration) {
	var over atomic.Bool
	for range 300 {
		go func() {
			for !over.Load() {
			}
		}()
	}
	time.Sleep(d)
	over.Store(true)
}

// coresOfThreads lists the cores that any thread of this process may use.
func coresOfThreads() (cores []int) {
	threads := must(os.ReadDir("/proc/self/task"))
	for core := range 1024 {
		for _, thread := range threads {
			var set unix.CPUSet
			if unix.SchedGetaffinity(must(strconv.Atoi(thread.Name())), &set) == nil && set.IsSet(core) {
				cores = append(cores, core)
				break
			}
		}
	}
	return cores
}

// testCache has one bucket, so that all writers meet, and its layout depends on the release.
func testCache() *shared.Cache {
	return must(shared.OpenCache("test", shared.CacheConfig{MaxEntries: 28, MaxEntrySize: 64<<10 + len(os.Getenv("RELEASE"))}))
}

// The keys fill the bucket, so that writers have only its few spare cells to work with.
const writtenKeys = 28

// A value is one byte over and over, and that byte gives its length.
func writeForEver() {
	cache := testCache()
	for fill := byte(os.Getpid()); ; fill++ {
		value := bytes.Repeat([]byte{fill}, 1+250*int(fill))
		for key := range writtenKeys {
			check(cache.Set(strconv.Itoa(key), value, 0))
		}
		runtime.Gosched()
	}
}

func readAll() string {
	cache, found := testCache(), 0
	for key := range writtenKeys {
		if value, ok := cache.Get(nil, strconv.Itoa(key)); ok {
			if found++; len(value) != 1+250*int(value[0]) || bytes.Count(value, value[:1]) != len(value) {
				return "torn"
			}
		}
	}
	return fmt.Sprint(found, " whole")
}

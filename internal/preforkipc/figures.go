package preforkipc

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/brisk/brisk/internal/serve"
)

// figuresWait is how long a sum waits for a worker before it uses the figures of its last report.
const figuresWait = 500 * time.Millisecond

// Figures are statistics by name, so that builds which know different ones can add them up.
type Figures struct {
	// Totals never fall: they include servers and workers that have gone.
	Totals map[string]int64
	// Gauges describe the present, and end with their worker.
	Gauges map[string]int64
}

// gauges names the fields of serve.Stats that are not totals.
var gauges = []string{"NewConns", "ActiveConns", "IdleConns", "EngineConns", "PortableConns", "BufferedBytes"}

func noFigures() Figures { return Figures{Totals: map[string]int64{}, Gauges: map[string]int64{}} }

func figuresOf(server *serve.Server) Figures {
	figures := noFigures()
	for field, value := range reflect.ValueOf(server.Stats()).Fields() {
		if slices.Contains(gauges, field.Name) {
			figures.Gauges[field.Name] = value.Int()
		} else {
			figures.Totals[field.Name] = value.Int()
		}
	}
	return figures
}

func (f Figures) add(other Figures) {
	addCounts(f.Totals, other.Totals)
	addCounts(f.Gauges, other.Gauges)
}

func addCounts(sum, counts map[string]int64) {
	for name, n := range counts {
		sum[name] += n
	}
}

// Stats returns the figures that this build knows.
func (f Figures) Stats() (stats serve.Stats) {
	for field, value := range reflect.ValueOf(&stats).Elem().Fields() {
		value.SetInt(f.Totals[field.Name] + f.Gauges[field.Name])
	}
	return stats
}

// ownServers covers the servers of this process.
var ownServers = serverTable{entries: map[weak.Pointer[serve.Server]]serverEntry{}, collected: map[string]int64{}}

// A serverTable remembers every server that it has seen accepting, so that no total falls when one
// stops. It does not keep a stopped server from the garbage collector. Any goroutine may use it.
type serverTable struct {
	mu        sync.Mutex // guards the fields below; a server's own locks are taken under it
	entries   map[weak.Pointer[serve.Server]]serverEntry
	collected map[string]int64 // the totals of servers that no longer exist
}

type serverEntry struct {
	totals map[string]int64 // as last read
	// keep holds a server that was still in use at that reading, so that there will be another.
	keep *serve.Server
}

func (t *serverTable) figures() Figures {
	t.mu.Lock()
	defer t.mu.Unlock()
	accepting := serve.Accepting()
	for _, server := range accepting {
		t.entries[weak.Make(server)] = serverEntry{keep: server}
	}
	sum := noFigures()
	for key, entry := range t.entries {
		server := key.Value()
		if server == nil {
			addCounts(t.collected, entry.totals)
			delete(t.entries, key)
			continue
		}
		figures := figuresOf(server)
		sum.add(figures)
		entry = serverEntry{totals: figures.Totals}
		if slices.Contains(accepting, server) || figures.Gauges["ActiveConns"] > 0 {
			entry.keep = server
		}
		t.entries[key] = entry
	}
	addCounts(sum.Totals, t.collected)
	return sum
}

// workers covers the workers of which this process is the master.
var workers = workerTable{entries: map[*workerEntry]bool{}, exited: map[string]int64{}}

// A workerTable holds the latest figures of each worker. Any goroutine may use it.
type workerTable struct {
	isMaster atomic.Bool // Listen has been called

	mu      sync.Mutex // guards the fields below and those of each entry; no lock is taken under it
	entries map[*workerEntry]bool
	exited  map[string]int64 // the totals of workers that have gone
}

type workerEntry struct {
	conn    *conn
	figures Figures
	// pending is closed when the worker answers a request for figures. There is at most one
	// such request, so that a frozen worker's socket never fills.
	pending chan struct{}
}

func (t *workerTable) add(c *conn) *workerEntry {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := &workerEntry{conn: c}
	t.entries[e] = true
	return e
}

func (t *workerTable) record(e *workerEntry, figures Figures, isAnswer bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e.figures = figures
	if isAnswer {
		e.endRequest()
	}
}

func (t *workerTable) remove(e *workerEntry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.entries, e)
	addCounts(t.exited, e.figures.Totals)
	e.endRequest()
}

func (e *workerEntry) endRequest() {
	if e.pending != nil {
		close(e.pending)
		e.pending = nil
	}
}

// requestAll asks each worker for its figures, and returns channels that are closed as they answer.
func (t *workerTable) requestAll() (answers []chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for e := range t.entries {
		if e.pending == nil {
			e.pending = make(chan struct{})
			go func() { _ = e.conn.send(message{WantFigures: true}, nil) }() // on failure the entry is removed
		}
		answers = append(answers, e.pending)
	}
	return answers
}

// Sum asks the workers of this process for their figures, and adds them to those of past workers.
// In a process that is no master, it gives the figures of its own servers.
func Sum() Figures {
	if !workers.isMaster.Load() {
		return ownServers.figures()
	}
	timeout := make(chan struct{})
	defer time.AfterFunc(figuresWait, func() { close(timeout) }).Stop()
	for _, answered := range workers.requestAll() {
		select {
		case <-answered:
		case <-timeout:
		}
	}
	workers.mu.Lock()
	defer workers.mu.Unlock()
	sum := noFigures()
	addCounts(sum.Totals, workers.exited)
	for e := range workers.entries {
		sum.add(e.figures)
	}
	return sum
}

package preforkipc

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/serve"
)

// figuresWait is how long a sum waits for a worker before it uses the figures of its last report.
const figuresWait = 500 * time.Millisecond

// Figures are statistics by name, so that builds which know different ones can add them up.
type Figures struct {
	// Totals go on counting after their worker has gone.
	Totals map[string]int64
	// Gauges describe the present, and end with their worker.
	Gauges map[string]int64
}

// gauges names the fields of serve.Stats that are not totals.
var gauges = []string{"NewConns", "ActiveConns", "IdleConns", "EngineConns", "PortableConns"}

func noFigures() Figures { return Figures{Totals: map[string]int64{}, Gauges: map[string]int64{}} }

func figuresOf(servers []*serve.Server) Figures {
	figures := noFigures()
	for _, server := range servers {
		for field, value := range reflect.ValueOf(server.Stats()).Fields() {
			if slices.Contains(gauges, field.Name) {
				figures.Gauges[field.Name] += value.Int()
			} else {
				figures.Totals[field.Name] += value.Int()
			}
		}
	}
	return figures
}

// Stats returns the figures that this build knows.
func (f Figures) Stats() (stats serve.Stats) {
	for field, value := range reflect.ValueOf(&stats).Elem().Fields() {
		value.SetInt(f.Totals[field.Name] + f.Gauges[field.Name])
	}
	return stats
}

// workers covers every link of which this process is the master.
var workers = ledger{accounts: map[*account]bool{}, departed: map[string]int64{}}

type ledger struct {
	invited  atomic.Bool
	mu       sync.Mutex
	accounts map[*account]bool
	departed map[string]int64
}

type account struct {
	conn    *conn
	figures Figures
	// asked is closed at the answer. Only one question is ever open, so a frozen worker's socket never fills.
	asked chan struct{}
}

func (l *ledger) join(c *conn) *account {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := &account{conn: c}
	l.accounts[a] = true
	return a
}

func (l *ledger) record(a *account, figures Figures, isAnswer bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a.figures = figures
	if isAnswer {
		a.answered()
	}
}

func (l *ledger) leave(a *account) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.accounts, a)
	add(l.departed, a.figures.Totals)
	a.answered()
}

func (a *account) answered() {
	if a.asked != nil {
		close(a.asked)
		a.asked = nil
	}
}

func (l *ledger) askAll() (answers []chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for a := range l.accounts {
		if a.asked == nil {
			a.asked = make(chan struct{})
			go func() { _ = a.conn.send(message{WantFigures: true}, nil) }() // on failure the worker leaves
		}
		answers = append(answers, a.asked)
	}
	return answers
}

// Sum asks the workers of this process for their figures, and adds them to those of past workers.
// In a process that never invited one, it gives the figures of its own servers.
func Sum() Figures {
	if !workers.invited.Load() {
		return figuresOf(serve.Accepting())
	}
	late := make(chan struct{})
	defer time.AfterFunc(figuresWait, func() { close(late) }).Stop()
	for _, answered := range workers.askAll() {
		select {
		case <-answered:
		case <-late:
		}
	}
	workers.mu.Lock()
	defer workers.mu.Unlock()
	sum := noFigures()
	add(sum.Totals, workers.departed)
	for a := range workers.accounts {
		add(sum.Totals, a.figures.Totals)
		add(sum.Gauges, a.figures.Gauges)
	}
	return sum
}

func add(sum, figures map[string]int64) {
	for name, n := range figures {
		sum[name] += n
	}
}

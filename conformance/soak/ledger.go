//go:build linux

package main

import (
	"sync"
	"time"
)

// drainGrace is the least time for which a draining worker waits for a connection's next request, in any protocol.
const drainGrace = time.Second

// A verdict is what the error of a visit means.
type verdict int

const (
	failed  verdict = iota
	excused         // its connection died with a killed worker
	again           // a reload closed its connection, as HTTP allows, and a correct client sends it again
)

// A ledger knows what has been done to the prefork server, and so which errors are not faults.
// It names a connection by the client's port.
type ledger struct {
	mu         sync.Mutex
	lastUse    map[int]time.Time
	condemned  map[int]time.Time
	killing    bool
	lastKill   time.Time // its end
	reloading  bool
	lastReload time.Time // its end
}

func newLedger() *ledger {
	return &ledger{lastUse: map[int]time.Time{}, condemned: map[int]time.Time{}}
}

// forget is for a rest, when there are no connections.
func (l *ledger) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastUse, l.condemned = map[int]time.Time{}, map[int]time.Time{}
}

// dialed notes a new connection, which inherits nothing from an earlier one on its port.
func (l *ledger) dialed(port int, began time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastUse[port] = began
	if l.condemned[port].Before(began) {
		delete(l.condemned, port)
	}
}

// use notes that a request starts on a connection, and returns when the one before it did.
func (l *ledger) use(port int) (previous time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	previous, l.lastUse[port] = l.lastUse[port], time.Now()
	return previous
}

// condemn notes the connections of a worker that is about to be killed.
func (l *ledger) condemn(ports []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.killing = true
	for _, port := range ports {
		l.condemned[port] = time.Now()
	}
}

// endKill notes that the worker is gone, which on a busy machine can be long after the signal.
func (l *ledger) endKill() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.killing, l.lastKill = false, time.Now()
}

func (l *ledger) beginReload() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reloading = true
}

func (l *ledger) endReload() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reloading, l.lastReload = false, time.Now()
}

func (l *ledger) reloadedSince(t time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.reloading || l.lastReload.After(t)
}

// killed reports whether a visit's connection died with a worker. A call that got no connection has sent
// nothing: it may have waited for a new HTTP/2 one, which then died.
func (l *ledger) killed(v *visit) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if v.port == 0 {
		return l.killing || l.lastKill.After(v.began)
	}
	_, condemned := l.condemned[v.port]
	return condemned
}

func (l *ledger) judge(v *visit, err error) verdict {
	switch {
	case v.to.role != preforkRole || isWrong(err) || isLost(err):
		return failed
	case l.killed(v):
		return excused
	case !l.reloadedSince(v.quietSince):
		return failed
	case !v.answered && time.Since(v.quietSince) >= drainGrace:
		return again
	}
	return failed
}

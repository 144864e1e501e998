package engine

import "slices"

// A worker is a goroutine that serves a loop's queue.
type worker struct {
	wake      chan bool // true to work, false to exit
	idleSince int64     // zero until dismissWorkers has seen it idle, which saves reading the clock
}

// enqueue has Session.Run called for s, which the caller has claimed.
func (l *loop) enqueue(s *socket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.push(s, now())
	l.wakeWorker()
}

// push adds s to the queue at the given time. It needs l.mu.
func (l *loop) push(s *socket, at int64) {
	s.queuedAt.Store(at)
	if l.first == nil {
		l.first = s
	} else {
		l.last.next = s
	}
	l.last = s
}

// pop takes the first socket from the queue. It needs l.mu.
func (l *loop) pop() *socket {
	s := l.first
	l.first, s.next = s.next, nil
	if l.first == nil {
		l.last = nil
	}
	s.othersQueued = l.first != nil
	return s
}

// hasWork reports whether sockets are queued, and the queue is not paused. It needs l.mu.
func (l *loop) hasWork() bool { return l.first != nil && !l.batch.paused() }

// wakeWorker makes sure that, while there is work, a worker that is not inside a session
// is on its way to it. So a session that blocks or computes holds up no other. It needs l.mu.
func (l *loop) wakeWorker() {
	if l.woken || !l.hasWork() {
		return
	}
	l.woken = true
	if n := len(l.idle); n > 0 {
		w := l.idle[n-1]
		l.idle[n-1], l.idle = nil, l.idle[:n-1]
		w.wake <- true
	} else {
		l.group.goroutines.Go(l.work)
	}
}

func (l *loop) work() {
	w := &worker{wake: make(chan bool, 1)}
	for l.serveQueue(w) && <-w.wake {
	}
}

// serveQueue serves the queue until that is empty, and reports whether w is now on the idle list.
func (l *loop) serveQueue(w *worker) bool {
	inSession := false
	defer func() {
		if inSession { // it has called runtime.Goexit
			l.mu.Lock()
			l.busy--
		}
		l.mu.Unlock()
	}()
	l.mu.Lock()
	l.woken = false
	if l.hasWork() && l.busy > 0 {
		l.group.options.HandedOff()
	}
	for l.busy++; l.hasWork(); {
		s := l.pop()
		l.wakeWorker()
		l.mu.Unlock()
		l.group.alarm.set()
		inSession = true
		s.session.Run()
		inSession = false
		l.mu.Lock()
	}
	l.busy--
	if !l.stopped {
		w.idleSince, l.idle = 0, append(l.idle, w)
	}
	return !l.stopped
}

// dismissWorkers ends the workers that have been idle since before the given time.
func (l *loop) dismissWorkers(before int64) {
	at := now()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = slices.DeleteFunc(l.idle, func(w *worker) bool {
		if w.idleSince == 0 {
			w.idleSince = at
		}
		if w.idleSince >= before {
			return false
		}
		w.wake <- false
		return true
	})
}

package engine

import "slices"

// A worker is a goroutine that serves a loop's queue.
type worker struct {
	wake      chan bool // true to work, false to exit
	idleSince int64     // zero until dismissWorkers has seen it idle, which saves reading the clock
	sending   []*socket // the outbox that it is flushing
}

// enqueue has Session.Run called for s, which the caller has claimed.
func (l *loop) enqueue(s *socket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.push(s)
	l.summon()
}

// push needs l.mu.
func (l *loop) push(s *socket) {
	if l.first == nil {
		l.first = s
	} else {
		l.last.next = s
	}
	l.last = s
}

// pop takes the first socket from the queue, and counts its turn. It needs l.mu.
func (l *loop) pop() *socket {
	s := l.first
	l.first, s.next = s.next, nil
	if l.first == nil {
		l.last = nil
	}
	s.turn, s.followed = l.turns.Add(1), l.first != nil
	return s
}

// summon keeps the loop's one promise: while sockets are queued or in the outbox, a worker is on its
// way to them that is not inside a session. It needs l.mu.
func (l *loop) summon() {
	if l.summoned || l.first == nil && len(l.outbox) == 0 {
		return
	}
	l.summoned = true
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
	for l.drain(w) && <-w.wake {
	}
}

// drain answers a summons: it serves the queue until that is empty, and reports whether w is now on the idle list.
func (l *loop) drain(w *worker) bool {
	inSession := false
	defer func() {
		if inSession { // it has called runtime.Goexit
			l.mu.Lock()
			l.busy--
		}
		l.mu.Unlock()
	}()
	l.mu.Lock()
	if l.gathering {
		l.gather()
	}
	l.summoned = false
	if l.first != nil && l.busy > 0 {
		l.group.options.HandedOff()
	}
	l.flush(w)
	for l.busy++; l.first != nil; {
		s := l.pop()
		turn := s.turn
		l.summon()
		l.mu.Unlock()
		l.group.alarm.set()
		inSession = true
		s.session.Run()
		inSession = false
		l.mu.Lock()
		// After a session that was overtaken, the outbox is left to the worker that gathers.
		if len(l.outbox) >= maxOutbox || !l.overtook(turn) {
			l.flush(w)
		}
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

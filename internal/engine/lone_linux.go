package engine

// Waking a worker wakes a thread too, which costs as much as a small request (the conns1 benchmark). So a poller
// whose loop has only one socket runs that session itself. A new poller starts as soon as anything needs an event.

// loneBackoff is how many runs of a lone socket are left to the workers, after its session has needed a new poller.
const loneBackoff = 64

// takeLone takes the loop's only socket from the queue for p to run, or returns nil. It needs l.mu.
func (l *loop) takeLone(p *poller) *socket {
	s := l.first
	// One that has been closed is queued without a slot, so it may not be the one that is counted.
	if s == nil || s.next != nil || len(l.sockets)-len(l.freeSlots) != 1 || l.sockets[s.slot] != s {
		return nil
	}
	if l.loneBackoff > 0 {
		l.loneBackoff--
		return nil
	}
	l.inSession.Store(p)
	return l.pop()
}

// runLone runs the session of what takeLone returned, and reports whether p is still the poller.
func (l *loop) runLone(p *poller, s *socket) (isPoller bool) {
	defer func() {
		if !isPoller { // the session may have called runtime.Goexit
			l.replacePoller(p)
		}
	}()
	if s.events.Load() != readEvents { // another goroutine may be waiting to write
		l.replacePoller(p)
	}
	l.group.alarm.set()
	s.session.Run()
	return l.inSession.CompareAndSwap(p, nil)
}

// replacePoller starts another poller if p is inside a session.
func (l *loop) replacePoller(p *poller) {
	if p == nil || !l.inSession.CompareAndSwap(p, nil) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.loneBackoff = loneBackoff
	if !l.stopped {
		l.group.goroutines.Go(l.poll)
	}
}

func (s *socket) KeepPolling() { s.loop.replacePoller(s.loop.inSession.Load()) }

package engine

// Waking a worker wakes a thread too, which costs as much as a small request (the conns1 benchmark). So a poller
// whose loop has only one socket runs that session itself. It is relieved as soon as anything needs an event.

// waryTurns is how many turns a lone socket is left to the workers, after its session has needed a poller.
const waryTurns = 64

// takeLone takes the loop's only socket from the queue, and the poller off duty, or returns nil. It needs l.mu.
func (l *loop) takeLone(p *poller) *socket {
	s := l.first
	if s == nil || s.next != nil || len(l.outbox) > 0 {
		return nil
	}
	// One that has been closed is queued without a slot, so it may not be the one that is counted.
	if len(l.sockets)-len(l.freeSlots) != 1 || l.sockets[s.slot] != s {
		return nil
	}
	if l.wary > 0 {
		l.wary--
		return nil
	}
	l.offDuty.Store(p)
	return l.pop()
}

// runLone runs the session of what takeLone returned, and reports whether p is still the poller.
func (l *loop) runLone(p *poller, s *socket) (onDuty bool) {
	defer func() {
		if !onDuty { // the session may have called runtime.Goexit
			l.relieve(p)
		}
	}()
	if s.events.Load() != readEvents { // another goroutine may be waiting to write
		l.relieve(p)
	}
	l.group.alarm.set()
	s.session.Run()
	return l.offDuty.CompareAndSwap(p, nil)
}

// relieve starts another poller if p is off duty.
func (l *loop) relieve(p *poller) {
	if p == nil || !l.offDuty.CompareAndSwap(p, nil) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wary = waryTurns
	if !l.stopped {
		l.group.goroutines.Go(l.poll)
	}
}

func (s *socket) KeepPolling() { s.loop.relieve(s.loop.offDuty.Load()) }

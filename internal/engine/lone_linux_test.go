package engine

import (
	"io"
	"net"
	"runtime"
	"testing"
)

// A lodger is a session that echoes until its poller runs it, and then calls inPoller.
type lodger struct {
	conn     Conn
	inPoller func()
	arrived  chan struct{}
	hungUp   chan struct{}
}

func (l *lodger) HungUp() {
	select {
	case l.hungUp <- struct{}{}:
	default:
	}
}

func (l *lodger) Run() {
	for buffer := make([]byte, 8); ; {
		l.conn.SetPolling(true)
		n, err := l.conn.Read(buffer)
		l.conn.SetPolling(false)
		if n > 0 && l.conn.(*socket).loop.inSession.Load() != nil {
			close(l.arrived)
			l.conn.Write(buffer[:n])
			l.inPoller()
			return
		}
		l.conn.Write(buffer[:n])
		if err != nil && (err != ErrWouldBlock || l.conn.Park()) {
			return
		}
	}
}

// lodge returns when the poller is in the session, at the call of inPoller.
func lodge(r *rig, inPoller func(*lodger)) (peer net.Conn) {
	conn, peer := r.connect()
	l := &lodger{conn: conn, arrived: make(chan struct{}), hungUp: make(chan struct{}, 1)}
	l.inPoller = func() { inPoller(l) }
	conn.Start(l)
	for {
		peer.Write([]byte("?"))
		expect(r.t, peer, "?")
		select {
		case <-l.arrived:
			return peer
		default:
		}
	}
}

func TestLoopGoesOnWhileItsPollerIsInASession(t *testing.T) {
	for name, inPoller := range map[string]func(t *testing.T){
		"that blocks": func(t *testing.T) { <-t.Context().Done() },
		"that exits":  func(*testing.T) { runtime.Goexit() },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, net.ListenConfig{}, Options{})
			lodge(r, func(*lodger) { inPoller(t) })
			for range runtime.GOMAXPROCS(0) { // so that one joins the same loop
				conn, peer := r.connect()
				conn.Start(echo(conn, make(chan error, 1)))
				for range 2 { // the first may need no event
					peer.Write([]byte("!"))
					expect(t, peer, "!")
				}
			}
		})
	}
}

func TestSessionInThePollerStillGetsItsEvents(t *testing.T) {
	const large = 16 << 20
	for name, c := range map[string]struct {
		session func(*lodger)
		peer    func(net.Conn)
	}{
		"input": {func(l *lodger) { _, _ = l.conn.Read(make([]byte, 1)) }, func(peer net.Conn) { peer.Write([]byte("!")) }},
		"room":  {func(l *lodger) { l.conn.Write(make([]byte, large)) }, func(peer net.Conn) { io.CopyN(io.Discard, peer, large) }},
		"a hang-up": {func(l *lodger) {
			if !l.conn.WatchHangup() {
				<-l.hungUp
			}
		}, func(peer net.Conn) { peer.Close() }},
	} {
		t.Run(name, func(t *testing.T) {
			done := make(chan struct{})
			c.peer(lodge(newRig(t, net.ListenConfig{}, Options{}), func(l *lodger) {
				c.session(l)
				close(done)
			}))
			<-done
		})
	}
}

func TestPollerLeavesAClosedSocketToTheWorkers(t *testing.T) {
	l := &loop{group: new(group)}
	l.group.users.Store(1)
	closed, open := new(socket), new(socket)
	l.add(closed)
	l.add(open)
	l.push(closed, now())
	l.remove(closed)
	if l.takeLone(new(poller)) != nil {
		t.Error("the poller went off duty, and left the open socket without events")
	}
}

func expect(t *testing.T, peer net.Conn, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(peer, got); err != nil || string(got) != want {
		t.Fatalf("got %q and %v, want %q", got, err, want)
	}
}

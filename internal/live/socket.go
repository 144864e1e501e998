// Package live is what WebSockets and event streams share: a socket that parks on the engine,
// the queue of what a hub has published to a connection, and the goroutines that write those queues.
//
// It imports exchange, engine and mem.
package live

import (
	"net"
	"os"
	"sync"
	"time"

	"github.com/brisk/brisk/internal/engine"
)

// A Socket is a hijacked connection that is still on the engine.
//
// It never has a write deadline: a TLS read may have to write, to answer a KeyUpdate, and a deadline that has
// passed would break the connection. A call that may wait for the peer borrows a timer instead.
type Socket struct {
	Engine engine.Conn
	Net    net.Conn // the TLS layer, if there is one
	Plain  bool     // Net is Engine, so no input waits in a buffer between them
}

// SocketOf reports false if nc cannot park.
func SocketOf(nc net.Conn) (Socket, bool) {
	hijacked, ok := nc.(interface{ EngineSocket() (engine.Conn, bool) })
	if !ok {
		return Socket{}, false
	}
	socket, plain := hijacked.EngineSocket()
	if plain {
		nc = socket
	}
	return Socket{socket, nc, plain}, socket != nil
}

// Poll is Read, but returns engine.ErrWouldBlock where that would wait for input. It is for the session's goroutine.
func (s *Socket) Poll(p []byte, limit time.Duration) (int, error) {
	if s.Plain {
		if n := s.Engine.Receive(p); n > 0 {
			return n, nil
		}
	}
	s.Engine.SetPolling(true)
	n, err := s.Read(p, limit)
	s.Engine.SetPolling(false)
	return n, err
}

// Read reads until the read deadline. That does not bound a write which TLS makes meanwhile, so a positive limit does.
func (s *Socket) Read(p []byte, limit time.Duration) (int, error) {
	if !s.Plain && limit > 0 {
		defer s.closeAfter(limit).cancel()
	}
	return s.Net.Read(p)
}

// Write writes all of p. If that takes longer than a positive limit, it closes the connection
// and returns os.ErrDeadlineExceeded.
func (s *Socket) Write(p []byte, limit time.Duration) error {
	if s.Plain {
		if p = p[s.Engine.TryWrite(p):]; len(p) == 0 {
			return nil
		}
	}
	if limit <= 0 {
		_, err := s.Net.Write(p)
		return err
	}
	closer := s.closeAfter(limit)
	_, err := s.Net.Write(p)
	if !closer.cancel() {
		return os.ErrDeadlineExceeded
	}
	return err
}

// A delayedClose closes a socket when its timer fires.
type delayedClose struct {
	timer  *time.Timer
	socket engine.Conn
}

var delayedCloses sync.Pool

func (s *Socket) closeAfter(limit time.Duration) *delayedClose {
	if d, ok := delayedCloses.Get().(*delayedClose); ok {
		d.socket = s.Engine
		d.timer.Reset(limit)
		return d
	}
	d := &delayedClose{socket: s.Engine}
	d.timer = time.AfterFunc(limit, func() { d.socket.Close() })
	return d
}

// cancel reports whether it came in time.
func (d *delayedClose) cancel() bool {
	inTime := d.timer.Stop()
	if inTime {
		d.socket = nil
		delayedCloses.Put(d)
	}
	return inTime
}

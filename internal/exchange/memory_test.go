package exchange_test

import (
	"cmp"
	"io"
	"net"
	"os"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/wire/fields"
)

// memory is a Transport over two channels. It has no policy: the tests show what it gets from the Runner.
type memory struct {
	exchange.Runner
	upload   chan string // the request's body; closed at its end
	download chan string // the response's body
	aborted  chan struct{}
	unread   string

	interim  []int
	status   int
	last     bool
	complete bool
}

func newMemory(conn *exchange.Conn, room int) *memory {
	m := &memory{upload: make(chan string, 16), download: make(chan string, room), aborted: make(chan struct{})}
	m.Init(m, conn.Config)
	m.Attach(conn)
	m.Begin(conn.Requests.Load() + 1)
	return m
}

func (m *memory) serve(conn *exchange.Conn) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = conn.LogPanic(value)
			m.Crashed(err, true)
		}
	}()
	return m.Serve(nil)
}

func expiry(timer *exchange.Timer) <-chan time.Time {
	if deadline, _ := timer.Deadline(); !deadline.IsZero() {
		return time.After(time.Until(deadline))
	}
	return nil
}

func (m *memory) ReadBody(p []byte) (int, error) {
	for m.unread == "" {
		select {
		case piece, open := <-m.upload:
			if m.unread = piece; !open {
				return 0, io.EOF
			}
		case <-expiry(&m.Reads):
			return 0, os.ErrDeadlineExceeded
		}
	}
	n := copy(p, m.unread)
	m.unread = m.unread[n:]
	return n, nil
}

func (m *memory) Pending() (arrived, announced int) { return len(m.unread), 0 }

func (m *memory) WriteInterim(status int, _ []fields.Field) error {
	m.interim = append(m.interim, status)
	return nil
}

func (m *memory) WriteHead(data []byte, end bool) error {
	m.status, m.last = cmp.Or(m.X.ResponseHead().Status, 200), m.X.ResponseHead().Close
	return m.Write(data, end)
}

func (m *memory) Write(data []byte, end bool) error {
	if len(data) > 0 {
		select {
		case m.download <- string(data):
		case <-m.aborted:
			return net.ErrClosed
		case <-expiry(&m.Writes):
			return os.ErrDeadlineExceeded
		}
	}
	m.complete = end
	return nil
}

func (m *memory) Flush() error                          { return nil }
func (m *memory) End(err error) error                   { return err }
func (m *memory) DeadlineChanged(*exchange.Timer) error { return nil }
func (m *memory) WatchPeer()                            {}
func (m *memory) Abort(error)                           { close(m.aborted) }

func (m *memory) Hijack(exchange.Takeover) (net.Conn, error) {
	return nil, &exchange.Unsupported{Reason: "there is no connection", Status: 501}
}

package h2

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/message"
)

var errUnanswered = errors.New("brisk: the hijacker sent no response")

// A tunnel is the stream of a WebSocket as a net.Conn. As with TLS, a write that times out ends it.
//
// Once it is hijacked it counts in Conn.active beside its request, until it is closed or its stream is.
// Its stream is never reused, since the hijacker may go on calling it.
type tunnel struct {
	stream           *stream
	reading, writing sync.Mutex // each is held for a whole call, and taken before conn.mu

	// Guarded by conn.mu.
	hijacked bool
	tracked  bool   // its owner is an exchange.Upgraded, which a shutdown ends by itself
	counted  bool   // in Conn.active
	answered bool   // the response's header has been sent
	head     []byte // what a hijacker that answers by itself has written of that
	closed   bool
}

// open needs conn.mu.
func (t *tunnel) open(tracked bool) {
	s := t.stream
	t.hijacked, t.tracked, t.counted = true, tracked, true
	s.conn.active++
	s.stalled = true // so that a wait is not charged to the request, which has ended by then
	s.Reads.Pin(time.Time{})
	s.Writes.Pin(time.Time{})
	t.release()
}

// release lets the connection end without the tunnel, if there is one and it is over. It needs conn.mu.
func (t *tunnel) release() {
	if t != nil && t.counted && (t.closed || t.stream.wire.Closed()) {
		s := t.stream
		s.conn.config.Budget.Add(-int64(s.body.counted)) // what is unread is the hijacker's now
		t.counted, s.body.counted = false, 0
		go s.conn.retireAsync(s) // which may wait for the socket
	}
}

func (t *tunnel) Read(p []byte) (int, error) {
	t.reading.Lock()
	defer t.reading.Unlock()
	return t.stream.ReadBody(p)
}

// Write returns when p is in the connection's output, and leaves the socket to
// another goroutine: a wait for that would heed neither the deadline nor Close.
func (t *tunnel) Write(p []byte) (written int, err error) {
	s, c := t.stream, t.stream.conn
	t.writing.Lock()
	defer t.writing.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !t.answered && s.failure == nil {
		written, err = t.writeHead(p)
	}
	for err == nil && written < len(p) {
		if err = s.awaitRoom(true); err == nil && !s.wire.Sending() {
			err = net.ErrClosed
		} else if err == nil {
			written += c.wire.SendData(&s.wire, p[written:min(len(p), written+quantum)], false)
			c.sent++
			c.flushAsync()
		}
	}
	return written, err
}

// writeHead takes the response of HTTP/1.1 from the start of what the hijacker writes, and returns
// how much of p belongs to it. Of a refusal only the header is sent. It needs conn.mu.
func (t *tunnel) writeHead(p []byte) (int, error) {
	s, c, before := t.stream, t.stream.conn, len(t.head)
	t.head = append(t.head, p...)
	var h fields.ResponseHeader
	n, err := new(http1.Parser).Response(&h, t.head, c.config.MaxHeaderBytes)
	defer c.flushAsync()
	if err != nil {
		s.reset(fmt.Errorf("brisk: the hijacker's response is malformed: %w", err))
		return 0, s.failure
	} else if n == 0 {
		return len(p), nil
	}
	t.head, h.Length, h.Sized = nil, 0, false
	if s.answerUpgrade(&h, true); h.Status != message.StatusSwitchingProtocols {
		t.release()
		return len(p), nil
	}
	return n - before, nil
}

// CloseWrite ends the stream in our direction.
func (t *tunnel) CloseWrite() error {
	s, c := t.stream, t.stream.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	t.endOutput()
	return s.failure
}

// endOutput needs conn.mu.
func (t *tunnel) endOutput() {
	s := t.stream
	if t.answered {
		s.conn.wire.SendData(&s.wire, nil, true)
	} else {
		s.reset(errUnanswered)
	}
	s.writable.wake()
	s.conn.flushAsync()
	t.release()
}

// Close never waits. What has been written is still sent.
func (t *tunnel) Close() error {
	s, c := t.stream, t.stream.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if t.closed {
		return net.ErrClosed
	}
	t.closed = true
	t.endOutput()
	s.dropBody()
	s.body.err, s.failure = net.ErrClosed, net.ErrClosed
	return nil
}

// Any hijacked connection has these two. A tunnel holds its own input, so they have nothing to take apart.
func (t *tunnel) UnsafeConn() net.Conn { return t }
func (t *tunnel) ReadAhead() []byte    { return nil }

func (t *tunnel) LocalAddr() net.Addr  { return t.stream.conn.socket.Net.LocalAddr() }
func (t *tunnel) RemoteAddr() net.Addr { return t.stream.conn.socket.Net.RemoteAddr() }

func (t *tunnel) SetDeadline(at time.Time) error {
	return cmp.Or(t.SetReadDeadline(at), t.SetWriteDeadline(at))
}

func (t *tunnel) SetReadDeadline(at time.Time) error  { return t.setDeadline(&t.stream.Reads, at) }
func (t *tunnel) SetWriteDeadline(at time.Time) error { return t.setDeadline(&t.stream.Writes, at) }

func (t *tunnel) setDeadline(timer *exchange.Timer, at time.Time) error {
	timer.Pin(at)
	return t.stream.DeadlineChanged(timer)
}

package adaptor

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// hijackGrace is how long Hijack still waits once the request is cancelled: a peer that has only
// stopped sending cancels it too, and its connection is on its way.
const hijackGrace = time.Second

var errHijackTooLate = errors.New("brisk: cannot hijack a connection whose response has been flushed")

// Hijack first sends the header and the body, if the handler has written any.
func (w *responseWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.state == hijacked:
		return nil, nil, http.ErrHijacked
	case w.state != buffering:
		return nil, nil, errHijackTooLate
	case !w.http1 || w.borrowed.ctx.Done() == nil:
		return nil, nil, fmt.Errorf("brisk: only a Server's HTTP/1 connections can be hijacked: %w", http.ErrNotSupported)
	}
	var written []byte
	if resp := &w.borrowed.ctx.Response; w.status != 0 {
		written = slices.Concat(resp.Header.Header(), resp.Body())
	}
	conn, err := w.takeConn()
	if err != nil {
		return nil, nil, err
	}
	if len(written) > 0 {
		if _, err := conn.Write(written); err != nil {
			conn.Close()
			return nil, nil, err
		}
	}
	return conn, bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn)), nil
}

// takeConn lets the brisk handler return, and waits for the server to give up the connection.
func (w *responseWriter) takeConn() (net.Conn, error) {
	offer, closed := make(chan net.Conn, 1), make(chan struct{})
	giveUp := sync.OnceFunc(func() { close(closed) })
	w.borrowed.ctx.HijackSetNoResponse(true)
	w.borrowed.ctx.Hijack(func(conn net.Conn) {
		offer <- &hijackedConn{conn, giveUp}
		<-closed // returning would close the connection, which may outlive the net/http handler
	})
	w.release(hijacked)

	select {
	case conn := <-offer:
		return conn, nil
	case <-w.context.Done():
	}
	select {
	case conn := <-offer:
		return conn, nil
	case <-time.After(hijackGrace):
		giveUp()
		return nil, errResponseEnded
	}
}

type hijackedConn struct {
	net.Conn
	closed func()
}

func (c *hijackedConn) Close() error {
	defer c.closed()
	return c.Conn.Close()
}

// CloseWrite lets a tunnel pass on the end of one direction.
func (c *hijackedConn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return c.Close()
}

//go:build linux

package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
)

// A rawConn is a peer that writes its own bytes. It reads responses with net/http's parser.
type rawConn struct {
	net.Conn // over TLS, if the target is
	tcp      *net.TCPConn
	in       *bufio.Reader
	visit    *visit
}

// dialTCP returns a connection that is closed when the visit ends.
func (v *visit) dialTCP() (*rawConn, error) {
	v.client = "raw socket"
	conn, err := v.ledger.dial(v.ctx, v.to.addr())
	if err != nil {
		return nil, err
	}
	deadline, _ := v.ctx.Deadline()
	conn.SetDeadline(deadline)
	context.AfterFunc(v.ctx, func() { conn.Close() })
	v.use(conn)
	return &rawConn{Conn: conn, tcp: conn.(*net.TCPConn), in: bufio.NewReader(conn), visit: v}, nil
}

// dialRaw is dialTCP with a handshake for the protocol, if the target has TLS.
func (v *visit) dialRaw(protocol string) (*rawConn, error) {
	r, err := v.dialTCP()
	if err != nil || !v.to.tls {
		return r, err
	}
	config := v.tls.Clone()
	config.NextProtos = []string{protocol}
	secure := tls.Client(r.tcp, config)
	r.Conn, r.in = secure, bufio.NewReader(secure)
	return r, secure.Handshake()
}

// overHTTP1 returns a kind of visit that starts with a new connection.
func overHTTP1(peer func(*visit, *rawConn) error) func(*visit) error {
	return func(v *visit) error {
		r, err := v.dialRaw("http/1.1")
		if err != nil {
			return err
		}
		return peer(v, r)
	}
}

func (r *rawConn) send(data []byte) error {
	_, err := r.Write(data)
	return err
}

// sendMeanwhile is for a peer that must read while it writes. A failed write shows in what it reads.
func (r *rawConn) sendMeanwhile(data []byte) { go func() { _ = r.send(data) }() }

// head reads up to the body of the next final response.
func (r *rawConn) head() (*http.Response, error) {
	for {
		resp, err := http.ReadResponse(r.in, nil)
		if err != nil || resp.StatusCode != http.StatusContinue {
			return resp, err
		}
	}
}

// receive checks that the next response is the answer to c, and reports whether it is the connection's last.
// Only a worker that drains may say so.
func (r *rawConn) receive(c *call) (last bool, err error) {
	v := r.visit
	v.answered = false
	resp, err := r.head()
	if err != nil {
		return false, err
	}
	if resp.Close && (v.to.role != preforkRole || !v.ledger.reloadedSince(v.began)) {
		return true, wrong("%s: status %d closes the connection", c.path, resp.StatusCode)
	}
	got, err := replyOf(resp, resp.Body)
	return resp.Close, v.check(c, got, err)
}

// untilClosed returns all that arrives before the server closes or resets the connection.
func (r *rawConn) untilClosed() ([]byte, error) {
	rest, err := io.ReadAll(io.LimitReader(r.in, maxBodySize))
	if err == nil && len(rest) == maxBodySize {
		_, err = io.Copy(io.Discard, r.in)
	}
	if isLost(err) || r.visit.ctx.Err() != nil {
		return rest, wrong("the server has kept the connection open, after %.200q", rest)
	}
	return rest, nil
}

// vanish closes the socket with no farewell in any protocol: by a reset, or as the kernel does for a process that dies.
func (r *rawConn) vanish() error {
	if oneIn(2) {
		_ = r.tcp.SetLinger(0) // it fails only on a closed socket
	}
	return r.tcp.Close()
}

// expectEnd checks that the server closes the connection without another byte.
func (r *rawConn) expectEnd() error {
	rest, err := r.untilClosed()
	if len(rest) > 0 {
		return wrong("after the last response came %.200q", rest)
	}
	return err
}

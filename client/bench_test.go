package client

import (
	"net"
	"testing"
	"time"

	"github.com/brisk/brisk/message"
)

// A cannedConn answers every write with the same response.
type cannedConn struct {
	net.Conn
	response, unread string
}

func dialCanned(response string) DialFunc {
	return func(string) (net.Conn, error) {
		idle, _ := net.Pipe()
		return &cannedConn{Conn: idle, response: response}, nil
	}
}

func (c *cannedConn) Write(p []byte) (int, error) {
	c.unread = c.response
	return len(p), nil
}

func (c *cannedConn) Read(p []byte) (int, error) {
	if c.unread == "" {
		return c.Conn.Read(p)
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

const typicalResponse = "HTTP/1.1 200 OK\r\nServer: bench\r\nDate: Thu, 01 Jan 2026 00:00:00 GMT\r\n" +
	"Content-Type: text/plain; charset=utf-8\r\nContent-Length: 13\r\n\r\nHello, World!"

func BenchmarkCannedCall(b *testing.B) {
	c := &Client{Dial: dialCanned(typicalResponse)}
	var req message.Request
	var resp message.Response
	req.SetRequestURI("http://127.0.0.1:8081/hello")
	for b.Loop() {
		if err := c.Do(&req, &resp); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkCannedCallWithNewRequestAndTimeout(b *testing.B) {
	c := &Client{Dial: dialCanned(typicalResponse)}
	var req message.Request
	var resp message.Response
	for b.Loop() {
		req.Reset()
		req.SetRequestURI("http://127.0.0.1:8081/hello")
		if err := c.DoTimeout(&req, &resp, time.Minute); err != nil {
			b.Fatal(err)
		}
	}
}

//go:build !race && !briskdebug

package brisk_test

import (
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

const plainRequest = "GET /hello?name=world HTTP/1.1\r\nHost: example.com\r\nUser-Agent: bench/1.0\r\n" +
	"Accept: */*\r\nReferer: http://example.com/start\r\n\r\n"

// A cannedConn hands over one request a number of times, a Read each, and counts the writes.
type cannedConn struct {
	net.Conn
	request, unread string
	left, writes    int
}

func (c *cannedConn) Read(p []byte) (int, error) {
	if c.unread == "" {
		if c.left == 0 {
			return 0, io.EOF
		}
		c.unread, c.left = c.request, c.left-1
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *cannedConn) Write(p []byte) (int, error) {
	c.writes++
	return len(p), nil
}

func (*cannedConn) Close() error                     { return nil }
func (*cannedConn) SetReadDeadline(time.Time) error  { return nil }
func (*cannedConn) SetWriteDeadline(time.Time) error { return nil }

func greet(ctx *brisk.RequestCtx) {
	ctx.SetContentType("text/plain; charset=utf-8")
	if string(ctx.Path()) == "/hello" {
		ctx.SetBodyString("Hello, World!")
	}
}

func TestServingAConnectionAllocatesNothing(t *testing.T) {
	busy := func(ctx *brisk.RequestCtx) {
		ctx.Response.Header.SetBytesV("X-Name", ctx.QueryArgs().Peek("name"))
		ctx.Response.Header.SetBytesV("X-Session", ctx.Request.Header.Cookie("session"))
		ctx.SetUserValue("key", ctx)
		ctx.Write(ctx.FormValue("field"))
		ctx.Write(ctx.PostBody())
		_, _ = ctx.Time(), ctx.Done()
	}
	const post = "POST /?name=a HTTP/1.1\r\nHost: h\r\nCookie: session=1\r\nContent-Type: application/x-www-form-urlencoded\r\n"
	for name, request := range map[string]string{
		"GET":     plainRequest,
		"form":    post + "Content-Length: 7\r\n\r\nfield=1",
		"chunked": post + "Transfer-Encoding: chunked\r\n\r\n7\r\nfield=1\r\n0\r\n\r\n",
		"large":   "PUT / HTTP/1.1\r\nHost: h\r\nContent-Length: 65536\r\n\r\n" + strings.Repeat("x", 65536),
	} {
		server := &brisk.Server{Handler: busy, ConnState: func(net.Conn, brisk.ConnState) {}}
		for _, serve := range []func(net.Conn) error{server.ServeConn, func(c net.Conn) error { return brisk.ServeConn(c, busy) }} {
			for _, requests := range []int{1, 10} {
				c := &cannedConn{request: request}
				allocs := testing.AllocsPerRun(50, func() {
					c.left, c.writes = requests, 0
					if err := serve(c); err != nil || c.writes != requests {
						t.Fatalf("%s: %d writes, error %v", name, c.writes, err)
					}
				})
				if allocs != 0 {
					t.Errorf("%s: %v allocations for a connection with %d requests", name, allocs, requests)
				}
			}
		}
	}
}

func TestRequestOverASocketAllocatesNothing(t *testing.T) {
	for _, path := range []string{"engine", "portable"} {
		t.Run(path, func(t *testing.T) {
			ln, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			if path == "portable" {
				ln = struct{ net.Listener }{ln}
			}
			server := &brisk.Server{Handler: greet}
			go server.Serve(ln)
			defer server.Shutdown()
			conn, err := net.Dial("tcp", ln.Addr().String())
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			request, response := []byte(plainRequest), make([]byte, 512)
			allocs := testing.AllocsPerRun(500, func() {
				conn.Write(request)
				if n, err := conn.Read(response); err != nil || response[n-1] != '!' {
					t.Fatalf("got %q, %v", response[:n], err)
				}
			})
			if allocs != 0 {
				t.Errorf("%v allocations a request", allocs)
			}
		})
	}
}

func BenchmarkRequest(b *testing.B) {
	server := &brisk.Server{Handler: greet}
	server.ServeConn(&cannedConn{request: plainRequest, left: b.N})
}

func BenchmarkConnection(b *testing.B) {
	server, c := &brisk.Server{Handler: greet}, &cannedConn{request: plainRequest}
	for b.Loop() {
		c.left = 1
		server.ServeConn(c)
	}
}

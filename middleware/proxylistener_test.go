package middleware_test

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
)

const (
	proxyLine   = "PROXY TCP4 203.0.113.7 192.0.2.1 5000 443\r\n"
	lastRequest = "GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"
)

// serveBehindProxy returns a function that connects to a new server and sends pieces.
func serveBehindProxy(t *testing.T, log *logBook, config middleware.ProxyListenerConfig) func(pieces ...string) net.Conn {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	equal(t, "listening", err, nil)
	config.Logger = log.logger()
	server := &brisk.Server{Slog: log.logger(), Handler: func(ctx *brisk.RequestCtx) { fmt.Fprint(ctx, ctx.RemoteIP(), " to ", ctx.LocalIP()) }}
	go server.Serve(middleware.ProxyListener(ln, config))
	t.Cleanup(func() { server.Shutdown() })
	return func(pieces ...string) net.Conn {
		c, err := net.Dial("tcp", ln.Addr().String())
		equal(t, "dialling", err, nil)
		t.Cleanup(func() { c.Close() })
		c.SetDeadline(time.Now().Add(30 * time.Second))
		for _, piece := range pieces {
			io.WriteString(c, piece)
		}
		return c
	}
}

// finalBody reads until the server closes the connection.
func finalBody(t *testing.T, c net.Conn) string {
	text, err := io.ReadAll(c)
	if timeout, ok := err.(net.Error); ok && timeout.Timeout() {
		t.Fatal("the connection stays open")
	}
	c.Close()
	_, body, _ := strings.Cut(string(text), "\r\n\r\n")
	return body
}

func TestATrustedProxyNamesTheClient(t *testing.T) {
	send := serveBehindProxy(t, new(logBook), middleware.ProxyListenerConfig{TrustedProxies: []string{"127.0.0.1"}, Timeout: time.Hour})
	send("PROXY TC") // keeps nobody else waiting
	const v2 = "\r\n\r\n\x00\r\nQUIT\n\x21\x11\x00\x0c\xcb\x00\x71\x07\xc0\x00\x02\x01\x13\x88\x01\xbb"
	for _, header := range []string{proxyLine, v2} {
		equal(t, "in one piece", finalBody(t, send(header+lastRequest)), "203.0.113.7 to 192.0.2.1")
		equal(t, "byte by byte", finalBody(t, send(append(strings.Split(header, ""), lastRequest)...)), "203.0.113.7 to 192.0.2.1")
	}
	equal(t, "the proxy's own request", finalBody(t, send("PROXY UNKNOWN\r\n"+lastRequest)), "127.0.0.1 to 127.0.0.1")
	equal(t, "without a header", finalBody(t, send(lastRequest)), "")
}

func TestAProxyHeaderMustComeInTime(t *testing.T) {
	send := serveBehindProxy(t, new(logBook), middleware.ProxyListenerConfig{TrustedProxies: []string{"127.0.0.1"}, Timeout: time.Millisecond})
	equal(t, "after half a header", finalBody(t, send("PROXY TC")), "")
}

func TestOtherPeersCannotNameAClient(t *testing.T) {
	var log logBook
	config := middleware.ProxyListenerConfig{TrustedProxies: []string{"10.0.0.0/8"}}
	equal(t, "by default", finalBody(t, serveBehindProxy(t, &log, config)(proxyLine+lastRequest)), "")
	log.has(t, "not among the TrustedProxies")

	config.AllowDirect = true
	send := serveBehindProxy(t, &log, config)
	equal(t, "a direct request", finalBody(t, send(lastRequest)), "127.0.0.1 to 127.0.0.1")
	equal(t, "a header is refused", strings.HasPrefix(finalBody(t, send(proxyLine+lastRequest)), "Bad request"), true)
}

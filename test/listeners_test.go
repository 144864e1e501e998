package test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
)

func serverTLS(t *testing.T) *tls.Config {
	pair, err := tls.X509KeyPair(testCertificate())
	must(t, err)
	return &tls.Config{Certificates: []tls.Certificate{pair}}
}

// serveOn runs serve until the test ends, and returns the channel that gets its result.
func serveOn(t *testing.T, server *brisk.Server, ln net.Listener, serve func(net.Listener) error) <-chan error {
	server.Logger = new(logBook)
	served := make(chan error, 1)
	go func() { served <- serve(ln) }()
	t.Cleanup(func() {
		ln.Close()
		must(t, server.Shutdown())
	})
	return served
}

func dialListener(t *testing.T, ln net.Listener) net.Conn {
	conn, err := (&site{listener: ln}).connectDirectly()
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

// This also fails if a release of Go changes the listener of crypto/tls so that it cannot be taken apart.
func TestKnownWrappersOfAListenerKeepTheEngine(t *testing.T) {
	for layers, onEngine := range map[string]bool{ // from the socket up
		"tls": true, "unix tls": true, "proxy": true, "proxy tls": true, "proxy ServeTLS": true,
		"other tls": false, "tls other": false, "other proxy": false, "proxy other tls": false, "tls proxy": false, "tls ServeTLS": false,
	} {
		t.Run(layers, func(t *testing.T) {
			t.Parallel()
			server := &brisk.Server{Handler: func(ctx *brisk.RequestCtx) { fmt.Fprint(ctx, ctx.RemoteIP(), " ", ctx.IsTLS()) }}
			ln, serve := transport{socket: strings.HasPrefix(layers, "unix")}.listen(t), server.Serve
			conn, address, secure := dialListener(t, ln), "127.0.0.1", false
			var preambles []net.Conn
			for layer := range strings.FieldsSeq(layers) {
				switch layer {
				case "unix":
					address = "0.0.0.0"
				case "other":
					ln = wrapped{ln}
				case "proxy":
					ln = middleware.ProxyListener(ln, middleware.ProxyListenerConfig{TrustedProxies: []string{"127.0.0.1"}, Timeout: patience})
					preambles, address, secure = append(preambles, conn), "203.0.113.7", false
				case "tls":
					ln, conn, secure = tls.NewListener(ln, serverTLS(t)), tls.Client(conn, clientTLS()), true
				case "ServeTLS":
					server.TLSConfig, conn, secure = serverTLS(t), tls.Client(conn, clientTLS()), true
					serve = func(ln net.Listener) error { return server.ServeTLS(ln, "", "") }
				}
			}
			served := serveOn(t, server, ln, serve)
			for _, conn := range preambles {
				io.WriteString(conn, "PROXY TCP4 203.0.113.7 192.0.2.1 5000 443\r\n")
			}
			p, want := newPeer(t, conn), fmt.Sprint(address, " ", secure)
			p.send(get("/")).reply().is(200, want)
			equal(t, "on the engine", server.Stats().EngineConns == 1, onEngine && hasEngine)

			must(t, ln.Close())
			must(t, receive(t, served))
			p.send(get("/")).reply().is(200, want)
		})
	}
}

// The first read of the server takes the header and more than a buffer of requests, and the socket then has nothing to report.
func TestRequestsThatComeWithAPROXYHeaderAreAllServed(t *testing.T) {
	t.Parallel()
	s := engineProxied.start(t, &brisk.Server{Handler: sayOK, ReadBufferSize: 16, MaxHeaderBytes: 4096})
	for size := 200; size < 300; size++ {
		p := newPeer(t, dialListener(t, s.listener))
		p.send("PROXY UNKNOWN\r\n" + get("/"+strings.Repeat("a", size)) + get("/"))
		p.reply().is(200, "ok")
		p.reply().is(200, "ok")
		p.Close()
	}
}

// A heldConn gathers writes until it is read.
type heldConn struct {
	net.Conn
	held []byte
}

func (c *heldConn) Write(p []byte) (int, error) {
	c.held = append(c.held, p...)
	return len(p), nil
}

func (c *heldConn) Read(p []byte) (int, error) {
	if _, err := c.Conn.Write(c.held); err != nil {
		return 0, err
	}
	c.held = nil
	return c.Conn.Read(p)
}

// dialHeld returns a TLS connection whose records arrive together.
func (s *site) dialHeld(config *tls.Config) net.Conn {
	conn, err := s.connectDirectly()
	must(s.t, err)
	return tls.Client(&heldConn{Conn: bareOf(conn)}, config)
}

func TestTLSRecordsThatArriveTogetherAreAllServed(t *testing.T) {
	each(t, []transport{engineTLS, engineProxiedTLS}, func(t *testing.T, tr transport) {
		config := clientTLS()
		config.DynamicRecordSizingDisabled = true
		p := newPeer(t, tr.handle(t, echoBody).dialHeld(config))
		for size := 4000; size < 4100; size++ { // so that a request ends where the input buffer does, within a record
			body := strings.Repeat("a", size)
			p.send(get("/")).send(get("/"+body) + get("/")).send(post("/", body+body) + get("/")).send(get("/"))
			for _, want := range []string{"", "", "", body + body, "", ""} {
				p.reply().is(200, want)
			}
		}
	})
}

func liveHeap() int {
	liveMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// heapPerIdleConn returns what each connection takes, with its peer's socket, once use has returned.
func (s *site) heapPerIdleConn(use func() net.Conn) int {
	const peers = 20
	use().Close()
	s.awaitNoConns()
	before := liveHeap()
	for range peers {
		socket := bareOf(use()) // the peer's own TLS is dropped
		s.t.Cleanup(func() { socket.Close() })
	}
	s.await("all are idle", func(stats brisk.Stats) bool { return stats.IdleConns == peers })
	defer runtime.KeepAlive(use)
	return (liveHeap() - before) / peers
}

func TestIdleTLSConnectionIsLean(t *testing.T) {
	if !hasEngine {
		t.Skip("needs the engine")
	}
	const others = 2 << 10 // the peer's socket, and a share of the server's workers
	large := strings.Repeat("a", 200<<10)
	for _, c := range []struct {
		name, body  string
		fullRecords bool
		limit       int
	}{
		{"after a small request", "a", false, 7<<10 + others},
		{"after full records", large, true, 28 << 10},
		{"after records that grow", large, false, 28 << 10},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, config := engineListenTLS.handle(t, echoBody), clientTLS()
			config.CurvePreferences, config.DynamicRecordSizingDisabled = nil, c.fullRecords // the default key share is the large one
			each := s.heapPerIdleConn(func() net.Conn {
				conn := s.dialHeld(config)
				(&peer{conn, t, bufio.NewReader(conn)}).send(post("/", c.body)).reply().is(200, c.body)
				return conn
			})
			if t.Log(each); each > c.limit {
				t.Errorf("a connection takes %d bytes, want at most %d", each, c.limit)
			}
		})
	}
}

func TestLargeReadBufferSizeCostsAnIdleConnectionLittle(t *testing.T) {
	inTurn(t, []transport{portableTCP, engineProxied}, func(t *testing.T, tr transport) {
		s := tr.start(t, &brisk.Server{Handler: sayOK, ReadBufferSize: 1 << 20})
		text := get("/", "Cookie: a="+strings.Repeat("a", 300<<10))
		each := s.heapPerIdleConn(func() net.Conn {
			conn, err := s.connect()
			must(t, err)
			(&peer{conn, t, bufio.NewReader(conn)}).send(text).reply().is(200, "ok")
			return conn
		})
		if t.Log(each); each > 32<<10 { // among so few, each keeps a workspace
			t.Errorf("a connection takes %d bytes", each)
		}
	})
}

// A failingListener returns its errors before any connection.
type failingListener struct {
	net.Listener
	errors []syscall.Errno
}

func (l *failingListener) Accept() (net.Conn, error) {
	if len(l.errors) == 0 {
		return l.Listener.Accept()
	}
	errno := l.errors[0]
	l.errors = l.errors[1:]
	return nil, &net.OpError{Op: "accept", Net: "tcp", Err: os.NewSyscallError("accept4", errno)}
}

func TestServeOutlastsAnAcceptThatFailsForOneConnection(t *testing.T) {
	t.Parallel()
	for _, errno := range []syscall.Errno{
		syscall.EPROTO, syscall.ENETDOWN, syscall.ENOPROTOOPT, syscall.EHOSTDOWN, syscall.EHOSTUNREACH, syscall.ENETUNREACH, syscall.EOPNOTSUPP,
	} {
		server, ln := &brisk.Server{Handler: sayOK}, &failingListener{portableTCP.listen(t), []syscall.Errno{errno}}
		serveOn(t, server, ln, server.Serve)
		newPeer(t, dialListener(t, ln)).send(get("/")).reply().is(200, "ok")
		server.Logger.(*logBook).await(t, errno.Error())
	}

	server := &brisk.Server{Handler: sayOK}
	served := serveOn(t, server, &failingListener{portableTCP.listen(t), []syscall.Errno{syscall.EINVAL}}, server.Serve)
	equal(t, "a lasting error ends it", receive(t, served) != nil, true)
}

func TestOnlyProtocolsThatAreServedAreAgreedOn(t *testing.T) {
	each(t, http1OverTLS, func(t *testing.T, tr transport) {
		for _, offered := range [][]string{{"h2", "http/1.1", "acme-tls/1"}, {"h2"}} {
			s := tr.start(t, &brisk.Server{Handler: sayOK, TLSConfig: &tls.Config{NextProtos: offered}})
			config := clientTLS()
			config.NextProtos = []string{"h2", "http/1.1"}
			conn := tls.Client(dialListener(t, s.listener), config)
			must(t, conn.Handshake())
			if agreed := conn.ConnectionState().NegotiatedProtocol; tr.ownTLS {
				equal(t, "protocol", agreed, "http/1.1")
				newPeer(t, conn).send(get("/")).reply().is(200, "ok")
			} else {
				equal(t, "the protocol of the user's listener", agreed, "h2")
				f := newFramer(t, conn)
				f.request(1, true, "GET", "/")
				f.expectData(1, "ok")
			}
			conn.Close()
		}
	})
}

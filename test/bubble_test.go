package test

import (
	"crypto/tls"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/memconn"
)

// These transports can run on a fake clock. The engine cannot, since it needs a real socket.
var (
	portableHTTP1 = []transport{portableTCP, portableTLS}
	portableHTTP2 = []transport{portableH2C, portableH2}
	everyPortable = slices.Concat(portableHTTP1, portableHTTP2)
)

// inBubbles runs test on one transport after another, each in a synctest bubble of its own.
func inBubbles(t *testing.T, transports []transport, test func(*testing.T, transport)) {
	testCertificate() // other tests share it, so it must be dated by the real clock
	inTurn(t, transports, func(t *testing.T, tr transport) {
		synctest.Test(t, func(t *testing.T) { test(t, tr) })
	})
}

// peerInBubble returns a peer of server, connected in memory and with no deadline.
func (tr transport) peerInBubble(t *testing.T, server *brisk.Server) *peer {
	conn := tr.serveInBubble(t, server)
	if tr.http2 {
		conn = translate(t, conn, tr.scheme())
		conn.SetDeadline(time.Time{})
	}
	return newPeer(t, conn)
}

// framesInBubble is peerInBubble for a test that speaks HTTP/2 itself.
func (tr transport) framesInBubble(t *testing.T, server *brisk.Server, settings ...http2.Setting) *framer {
	return newFramer(t, tr.serveInBubble(t, server), settings...)
}

// serveInBubble serves one end of a pipe until the test ends, and returns the other.
// For HTTP/1 the pipe has no buffer, so that a write lasts until the test reads it.
func (tr transport) serveInBubble(t *testing.T, server *brisk.Server) net.Conn {
	near, far := net.Pipe()
	if tr.http2 { // both ends start by writing
		pipe := memconn.NewPipeConns()
		near, far = pipe.Conn1(), pipe.Conn2()
		server.HTTP2, server.H2C = true, true
	}
	if tr.tls {
		pair, err := tls.X509KeyPair(testCertificate())
		must(t, err)
		config := &tls.Config{
			Certificates:           []tls.Certificate{pair},
			InsecureSkipVerify:     true, // the bubble's clock starts before the certificate is valid
			SessionTicketsDisabled: true, // a ticket would be written while the client writes too
		}
		if tr.http2 {
			config.NextProtos = []string{"h2"}
		}
		near, far = tls.Client(near, config), tls.Server(far, config)
	}
	served := make(chan struct{})
	go func() {
		defer close(served)
		server.ServeConn(far)
	}()
	t.Cleanup(func() {
		bareOf(near).Close()
		<-served
	})
	return near
}

// expectAfter checks how long wait takes on a bubble's clock. A default timeout may run a little over.
func expectAfter(t *testing.T, want time.Duration, wait func()) {
	t.Helper()
	start := time.Now()
	wait()
	if took := time.Since(start); took < want || took > want+2*time.Second {
		t.Fatalf("it took %v, want %v", took, want)
	}
}

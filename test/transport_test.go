package test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
)

// patience bounds every wait of a test. Only a test that fails takes that long.
const patience = 30 * time.Second

const hasEngine = runtime.GOOS == "linux"

// A transport is one way for a connection to reach a Server.
type transport struct {
	name                string
	engine, tls, socket bool // socket is a Unix socket
	http2               bool // a peer's text goes through a translator
	ownTLS              bool // the Server adds TLS; otherwise its listener comes from tls.NewListener
	proxied             bool // each connection starts with a PROXY header

	// foreign is set for HTTP/3, which this module must not import: see http3/testdata/behaviour. The tests take it for HTTP/2.
	foreign interface {
		protocol() string
		listen(*testing.T) net.Listener
		serve(*brisk.Server, net.Listener) error
		connect(*site) (net.Conn, error)
		statusWith(s *site, field string) string
		equip(*site, *brisk.HostClient)
	}
}

var (
	engineTCP   = transport{name: "engine", engine: true}
	portableTCP = transport{name: "portable"}
	engineTLS   = transport{name: "engine-tls", engine: true, tls: true, ownTLS: true}
	portableTLS = transport{name: "portable-tls", tls: true}
	engineUnix  = transport{name: "engine-unix", engine: true, socket: true}

	portableUnix   = transport{name: "portable-unix", socket: true}
	portableOwnTLS = transport{name: "portable-own-tls", tls: true, ownTLS: true}

	engineListenTLS  = transport{name: "engine-tls-listen", engine: true, tls: true}
	engineProxied    = transport{name: "engine-proxied", engine: true, proxied: true}
	engineProxiedTLS = transport{name: "engine-proxied-tls", engine: true, tls: true, proxied: true}

	engineH2C   = transport{name: "engine-h2c", engine: true, http2: true}
	portableH2C = transport{name: "portable-h2c", http2: true}
	engineH2    = transport{name: "engine-h2", engine: true, tls: true, ownTLS: true, http2: true}
	portableH2  = transport{name: "portable-h2", tls: true, http2: true}

	overHTTP1 = []transport{engineTCP, portableTCP, engineTLS, portableTLS, engineUnix, engineProxied, engineProxiedTLS}
	overHTTP2 = []transport{engineH2C, portableH2C, engineH2, portableH2}

	everyTransport = slices.Concat(overHTTP1, overHTTP2)
	// http1OverTLS has each way in which a Server comes to speak TLS.
	http1OverTLS = []transport{engineTLS, engineListenTLS, portableTLS, portableOwnTLS}
)

// eachTransport runs test on every transport and in both protocols, side by side.
func eachTransport(t *testing.T, test func(*testing.T, transport)) {
	each(t, everyTransport, test)
}

// eachHTTP1Transport is for a test of what only HTTP/1 has: its syntax, Hijack, or one request at a time.
func eachHTTP1Transport(t *testing.T, test func(*testing.T, transport)) { each(t, overHTTP1, test) }

func eachHTTP2Transport(t *testing.T, test func(*testing.T, transport)) { each(t, overHTTP2, test) }

func each(t *testing.T, transports []transport, test func(*testing.T, transport)) {
	t.Parallel()
	for _, tr := range transports {
		t.Run(tr.name, func(t *testing.T) {
			t.Parallel()
			test(t, tr)
		})
	}
}

// eachUnderLoad is each for a test that keeps the processors busy. It takes one transport at a time, so as not to starve the other tests.
func eachUnderLoad(t *testing.T, transports []transport, test func(*testing.T, transport)) {
	t.Parallel()
	inTurn(t, transports, test)
}

// eachPath is inTurn on the engine and the portable path in cleartext, for a test that costs too much to run on more.
func eachPath(t *testing.T, test func(*testing.T, transport)) {
	inTurn(t, []transport{engineTCP, portableTCP}, test)
}

// inTurn runs test on one transport after another, with no other test running,
// so that it may count the goroutines, descriptors and memory of the process.
func inTurn(t *testing.T, transports []transport, test func(*testing.T, transport)) {
	for _, tr := range transports {
		t.Run(tr.name, func(t *testing.T) { test(t, tr) })
	}
}

var testCertificate = sync.OnceValues(func() (cert, key []byte) {
	cert, key, err := brisk.GenerateTestCertificate("example.test")
	if err != nil {
		panic(err)
	}
	return cert, key
})

func clientTLS() *tls.Config {
	cert, _ := testCertificate()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cert)
	return &tls.Config{RootCAs: roots, ServerName: "example.test", CurvePreferences: []tls.CurveID{tls.X25519}}
}

// A site is a running Server. It is shut down when its test ends.
type site struct {
	*brisk.Server
	t         *testing.T
	transport transport
	listener  net.Listener
	log       *logBook
	served    chan error // gets the result of Serve
}

// wrapped hides a listener's type, as middleware does.
type wrapped struct{ net.Listener }

func (tr transport) protocol() string {
	if tr.foreign != nil {
		return tr.foreign.protocol()
	}
	if tr.http2 {
		return "HTTP/2.0"
	}
	return "HTTP/1.1"
}

func (tr transport) scheme() string {
	if tr.tls {
		return "https"
	}
	return "http"
}

func (tr transport) handle(t *testing.T, handler brisk.RequestHandler) *site {
	t.Helper()
	return tr.start(t, &brisk.Server{Handler: handler})
}

func (tr transport) start(t *testing.T, server *brisk.Server) *site {
	t.Helper()
	s := &site{Server: server, t: t, transport: tr, listener: tr.listen(t), log: new(logBook), served: make(chan error, 1)}
	if server.Logger == nil {
		server.Logger = s.log
	}
	if tr.http2 && !server.HTTP2 {
		server.HTTP2, server.H2C = true, true
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		s.served <- tr.serve(server, s.listener)
	}()
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		s.listener.Close()
		receive(t, ended)
		if err := server.ShutdownWithContext(ctx); err != nil {
			t.Errorf("Shutdown: %v, with %+v", err, server.Stats())
		}
	})
	return s
}

// socketsDir holds the Unix sockets: t.TempDir is too long for their names, and noLeaks counts the files in its own TMPDIR.
var socketsDir = os.TempDir()

func (tr transport) listen(t *testing.T) net.Listener {
	t.Helper()
	if tr.foreign != nil {
		return tr.foreign.listen(t)
	}
	network, addr := "tcp", "127.0.0.1:0"
	if tr.socket {
		dir, err := os.MkdirTemp(socketsDir, "brisk")
		must(t, err)
		t.Cleanup(func() { os.RemoveAll(dir) })
		network, addr = "unix", filepath.Join(dir, "s")
	}
	ln, err := net.Listen(network, addr)
	must(t, err)
	return ln
}

// onPath returns a listener whose connections a Server puts on the path of tr.
func (tr transport) onPath(ln net.Listener) net.Listener {
	if tr.proxied {
		ln = middleware.ProxyListener(ln, middleware.ProxyListenerConfig{TrustedProxies: []string{"127.0.0.1"}, Timeout: patience})
	}
	if tr.engine {
		return ln
	}
	return wrapped{ln}
}

func (tr transport) serve(server *brisk.Server, ln net.Listener) error {
	cert, key := testCertificate()
	switch {
	case tr.foreign != nil:
		return tr.foreign.serve(server, ln)
	case !tr.tls:
		return server.Serve(tr.onPath(ln))
	case tr.ownTLS:
		return server.ServeTLSEmbed(tr.onPath(ln), cert, key)
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return err
	}
	config := &tls.Config{Certificates: []tls.Certificate{pair}}
	if server.TLSConfig != nil {
		config.NextProtos = server.TLSConfig.NextProtos
	}
	if tr.http2 {
		config.NextProtos = []string{"h2"}
	}
	return server.Serve(tls.NewListener(tr.onPath(ln), config))
}

// connect returns a connection on which HTTP/1.1 can be spoken.
func (s *site) connect() (net.Conn, error) {
	if s.transport.foreign != nil {
		return s.transport.foreign.connect(s)
	}
	conn, err := s.connectDirectly()
	if err != nil {
		return nil, err
	}
	return s.asText(conn), nil
}

// connectDirectly returns a connection on which the transport's own protocol can be spoken.
func (s *site) connectDirectly() (net.Conn, error) {
	addr := s.listener.Addr()
	conn, err := net.DialTimeout(addr.Network(), addr.String(), patience)
	if err != nil {
		return nil, err
	}
	conn.SetDeadline(time.Now().Add(patience))
	return s.secured(conn), nil
}

// dialBeneathTLS is the dial function for a client that adds TLS by itself.
func (s *site) dialBeneathTLS(string) (net.Conn, error) {
	addr := s.listener.Addr()
	conn, err := net.DialTimeout(addr.Network(), addr.String(), patience)
	if err != nil {
		return nil, err
	}
	return s.introduce(conn), nil
}

// introduce sends the PROXY header, if the transport has one. It leaves the addresses as they are.
func (s *site) introduce(conn net.Conn) net.Conn {
	if s.transport.proxied {
		_, _ = io.WriteString(conn, "PROXY UNKNOWN\r\n") // the next write fails too
	}
	return conn
}

// secured adds to conn what the transport has of the PROXY header and TLS.
func (s *site) secured(conn net.Conn) net.Conn {
	s.introduce(conn)
	if !s.transport.tls {
		return conn
	}
	config := clientTLS()
	if s.transport.http2 {
		config.NextProtos = []string{"h2"}
	}
	return tls.Client(conn, config)
}

// asText adds a translator to conn, if the transport speaks HTTP/2.
func (s *site) asText(conn net.Conn) net.Conn {
	if !s.transport.http2 {
		return conn
	}
	return translate(s.t, conn, s.transport.scheme())
}

// hostClient returns brisk's own client of the site, which speaks the transport's protocol.
func (s *site) hostClient() *brisk.HostClient {
	tr := s.transport
	client := &brisk.HostClient{
		Addr: "example.test", IsTLS: tr.tls, TLSConfig: clientTLS(), HTTP2: tr.http2 && tr.tls, H2C: tr.http2 && !tr.tls,
		Dial: s.dialBeneathTLS,
	}
	if tr.foreign != nil {
		tr.foreign.equip(s, client)
	}
	s.t.Cleanup(client.CloseIdleConnections)
	return client
}

// await waits until the server's counts satisfy ok.
func (s *site) await(what string, ok func(brisk.Stats) bool) {
	s.t.Helper()
	eventually(s.t, what, func() bool { return ok(s.Stats()) })
}

func (s *site) awaitNoConns() {
	s.t.Helper()
	s.await("no connection is open", func(stats brisk.Stats) bool { return stats.EngineConns+stats.PortableConns == 0 })
}

// A logBook is a Logger that a test can read.
type logBook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logBook) Printf(format string, args ...any) { fmt.Fprintf(l, format+"\n", args...) }

func (l *logBook) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBook) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *logBook) await(t *testing.T, text string) {
	t.Helper()
	eventually(t, "the log has "+text, func() bool { return strings.Contains(l.String(), text) })
}

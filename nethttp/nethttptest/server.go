// Package nethttptest runs a program's own tests on a nethttp.Server. It mirrors the server of
// net/http/httptest: write nethttptest.NewServer where a test has httptest.NewServer.
//
// It imports nethttp and the packages below it.
package nethttptest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/brisk/brisk/internal/serve"
	"github.com/brisk/brisk/internal/stdhttp"
	"github.com/brisk/brisk/memconn"
	"github.com/brisk/brisk/nethttp"
)

// A Server is a nethttp.Server on a free port of the loopback interface.
type Server struct {
	// URL has the form http://127.0.0.1:1234, once the server has started.
	URL      string
	Listener net.Listener
	// EnableHTTP2, if it is set before StartTLS, makes the server and its Client speak HTTP/2.
	EnableHTTP2 bool
	// TLS may be set before StartTLS, which replaces it with a completed copy.
	TLS *tls.Config
	// Config may be changed until the server starts.
	Config *nethttp.Server

	certificate *x509.Certificate
	client      *http.Client
	serving     sync.WaitGroup
}

// NewServer starts a server. The caller must Close it.
func NewServer(handler http.Handler) *Server {
	s := NewUnstartedServer(handler)
	s.Start()
	return s
}

// NewTLSServer starts a server that speaks TLS. The caller must Close it.
func NewTLSServer(handler http.Handler) *Server {
	s := NewUnstartedServer(handler)
	s.StartTLS()
	return s
}

// NewUnstartedServer returns a server that listens, for the caller to set up and then Start or StartTLS.
func NewUnstartedServer(handler http.Handler) *Server {
	return &Server{Listener: httptest.NewUnstartedServer(nil).Listener, Config: &nethttp.Server{Handler: handler}}
}

// Start starts a server from NewUnstartedServer.
func (s *Server) Start() {
	s.start("http", "80", &http.Transport{}, func() error { return s.Config.Serve(s.Listener) })
}

// StartTLS starts a server from NewUnstartedServer with TLS. Unless TLS has a certificate, it uses that of httptest.
func (s *Server) StartTLS() {
	config := new(tls.Config)
	if s.TLS != nil {
		config = s.TLS.Clone()
	}
	if config.NextProtos == nil {
		if config.NextProtos = []string{"http/1.1"}; s.EnableHTTP2 {
			config.NextProtos = []string{"h2"}
		}
	}
	if len(config.Certificates) == 0 {
		config.Certificates = standardCertificates()
	}
	certificate, err := x509.ParseCertificate(config.Certificates[0].Certificate[0])
	if err != nil {
		panic(fmt.Sprint("nethttptest: bad certificate: ", err))
	}
	roots := x509.NewCertPool()
	roots.AddCert(certificate)
	s.TLS, s.certificate, s.Listener = config, certificate, stdhttp.NewTLSListener(s.Listener, config)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: s.EnableHTTP2}
	s.start("https", "443", transport, func() error { return s.Config.Serve(s.Listener) })
}

// standardCertificates borrows them from a server of httptest that nobody can reach.
func standardCertificates() []tls.Certificate {
	lender := &httptest.Server{Listener: memconn.NewInmemoryListener(), Config: new(http.Server)}
	lender.StartTLS()
	defer lender.Close()
	return lender.TLS.Certificates
}

func (s *Server) start(scheme, defaultPort string, transport *http.Transport, serve func() error) {
	if s.URL != "" {
		panic("nethttptest: the server has been started already")
	}
	own := s.Listener.Addr().String()
	transport.DialContext = func(ctx context.Context, network, addr string) (net.Conn, error) {
		if dial := transport.Dial; dial != nil { //nolint:staticcheck // a test may set it, and DialContext would hide it
			return dial(network, addr)
		}
		if strings.HasSuffix("."+addr, ".example.com:"+defaultPort) {
			addr = own
		}
		return new(net.Dialer).DialContext(ctx, network, addr)
	}
	s.URL, s.client = scheme+"://"+own, &http.Client{Transport: transport}
	s.serving.Go(func() { _ = serve() }) // it ends when the listener is closed
}

// Close stops the server, and waits for the requests that are under way.
func (s *Server) Close() {
	s.Listener.Close()
	s.serving.Wait()
	for _, client := range []*http.Client{s.client, {Transport: http.DefaultTransport}} {
		if client != nil {
			client.CloseIdleConnections()
		}
	}
	_ = stdhttp.CoreOf(s.Config).Server.Shutdown(context.Background(), serve.Drain{NewGrace: time.Nanosecond}) // the listener is closed already
}

// CloseClientConnections closes the connections that are open, but for hijacked ones.
func (s *Server) CloseClientConnections() { stdhttp.CoreOf(s.Config).Server.CloseConns() }

// Certificate returns the server's certificate, or nil without TLS.
func (s *Server) Certificate() *x509.Certificate { return s.certificate }

// Client returns a client that trusts the server's certificate, and whose idle connections Close closes.
// It sends requests for example.com and its subdomains to the server too.
func (s *Server) Client() *http.Client { return s.client }

package http3

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/http3/internal/h3"
	"github.com/brisk/brisk/internal/preforkipc"
	"github.com/brisk/brisk/internal/serve"
	"github.com/brisk/brisk/nethttp"
)

// Server is what can be served over HTTP/3.
type Server interface {
	*brisk.Server | *nethttp.Server
	Serve(net.Listener) error
	ServeTLS(ln net.Listener, certFile, keyFile string) error
}

// An Option changes how HTTP/3 is served.
type Option struct{ allow0RTT bool }

// Allow0RTT lets a client that returns send requests with its first packet. Anyone on the path can replay those,
// so only GET, HEAD, OPTIONS and TRACE are served at once, with the field "Early-Data: 1" (RFC 8470).
// Other requests wait for the end of the handshake, which a replay never reaches.
// A handler for which a replay matters should answer an early request with 425.
func Allow0RTT() Option { return Option{allow0RTT: true} }

var errPrefork = errors.New("brisk: HTTP/3 cannot be served by a prefork worker, since the packets of one connection " +
	"would reach different processes: serve it from a single process, which uses every core")

// ListenAndServeTLS serves on one port: HTTP/3 over UDP, and over TCP what the server's ServeTLS does.
// The address and the files are as for the server's own ListenAndServeTLS.
//
// It returns what the server's Serve does, and stops serving both if either fails. It fails in a prefork worker.
func ListenAndServeTLS[S Server](server S, addr, certFile, keyFile string, options ...Option) error {
	if preforkipc.IsChild() {
		return errPrefork
	}
	family := ""
	switch s := any(server).(type) {
	case *brisk.Server:
		if !strings.HasPrefix(addr, "[") {
			family = "4"
		}
	case *nethttp.Server:
		addr = cmp.Or(addr, s.Addr, ":https")
	}
	ln, conn, err := listen(family, addr)
	if err != nil {
		return err
	}
	defer ln.Close()
	config, err := tlsOf(server, certFile, keyFile)
	if err != nil {
		conn.Close()
		return err
	}
	if _, ok := any(server).(*brisk.Server); ok {
		certFile, keyFile = "", "" // it has them now
	}

	// TCP starts second, so that its first response has Alt-Svc.
	quic, results := newListener(conn, config, options), make(chan error, 2)
	defer quic.Release()
	go func() { results <- server.Serve(quic) }()
	select {
	case err := <-results:
		return err
	case <-quic.Accepting():
	}
	go func() { results <- server.ServeTLS(ln, certFile, keyFile) }()
	err = <-results
	ln.Close()
	quic.Close()
	return cmp.Or(err, <-results)
}

// Serve serves HTTP/3 on conn, and returns what the server's Serve does. Meanwhile the server's responses over
// TLS and TCP name conn's port in Alt-Svc, unless they have that field. It fails in a prefork worker.
//
// A nil config means the server's own TLSConfig and certificates. Either is copied, and offers only "h3".
// conn is closed once Serve has returned and the last connection has ended.
func Serve[S Server](server S, conn net.PacketConn, config *tls.Config, options ...Option) (err error) {
	switch {
	case preforkipc.IsChild():
		err = errPrefork
	case config == nil:
		config, err = tlsOf(server, "", "")
	case !hasCertificate(config):
		err = errNoCertificate
	}
	if err != nil {
		conn.Close()
		return err
	}
	quic := newListener(conn, config, options)
	defer quic.Release()
	return server.Serve(quic)
}

func newListener(conn net.PacketConn, config *tls.Config, options []Option) *h3.Listener {
	return h3.NewListener(conn, config, slices.Contains(options, Allow0RTT()))
}

// portAttempts is how many ports the system may choose for TCP, until one is free for UDP too.
const portAttempts = 16

func listen(family, addr string) (net.Listener, net.PacketConn, error) {
	_, port, _ := net.SplitHostPort(addr) // Listen reports a bad address
	for attempt := 1; ; attempt++ {
		ln, err := net.Listen("tcp"+family, addr)
		if err != nil {
			return nil, nil, err
		}
		conn, err := net.ListenUDP("udp"+family, net.UDPAddrFromAddrPort(ln.Addr().(*net.TCPAddr).AddrPort()))
		if err == nil {
			return ln, conn, nil
		}
		if ln.Close(); port != "0" && port != "" || attempt == portAttempts {
			return nil, nil, err
		}
	}
}

var errNoCertificate = errors.New("brisk: HTTP/3 needs a certificate: pass one, or set it in the TLS config")

func hasCertificate(config *tls.Config) bool {
	return len(config.Certificates) > 0 || config.GetCertificate != nil || config.GetConfigForClient != nil
}

// tlsOf returns the settings that the server's ServeTLS would use with these files.
func tlsOf[S Server](server S, certFile, keyFile string) (*tls.Config, error) {
	hasFiles := certFile != "" || keyFile != ""
	if s, ok := any(server).(*brisk.Server); ok {
		if hasFiles {
			if err := s.AppendCert(certFile, keyFile); err != nil {
				return nil, err
			}
		}
		return serve.TLSOf(s)
	}
	config := cmp.Or(any(server).(*nethttp.Server).TLSConfig.Clone(), new(tls.Config))
	if hasFiles {
		cert, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return nil, fmt.Errorf("brisk: cannot load the certificate and key: %w", err)
		}
		config.Certificates = []tls.Certificate{cert}
	}
	if !hasCertificate(config) {
		return nil, errNoCertificate
	}
	return config, nil
}

package nethttp

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"

	"github.com/brisk/brisk/internal/serve"
	"github.com/brisk/brisk/internal/stdhttp"
)

// ListenAndServe serves handler on a TCP address, with a Server's defaults.
func ListenAndServe(addr string, handler http.Handler) error {
	return (&Server{Addr: addr, Handler: handler}).ListenAndServe()
}

// ListenAndServeTLS serves handler over TLS on a TCP address, with a Server's defaults.
func ListenAndServeTLS(addr, certFile, keyFile string, handler http.Handler) error {
	return (&Server{Addr: addr, Handler: handler}).ListenAndServeTLS(certFile, keyFile)
}

// Serve serves handler on l, with a Server's defaults.
func Serve(l net.Listener, handler http.Handler) error { return (&Server{Handler: handler}).Serve(l) }

// ServeTLS serves handler over TLS on l, with a Server's defaults.
func ServeTLS(l net.Listener, handler http.Handler, certFile, keyFile string) error {
	return (&Server{Handler: handler}).ServeTLS(l, certFile, keyFile)
}

// ListenAndServe is [Server.Serve] on Addr.
func (s *Server) ListenAndServe() error {
	l, err := s.listen(":http")
	if err != nil {
		return err
	}
	return s.Serve(l)
}

// ListenAndServeTLS is [Server.ServeTLS] on Addr.
func (s *Server) ListenAndServeTLS(certFile, keyFile string) error {
	l, err := s.listen(":https")
	if err != nil {
		return err
	}
	defer l.Close()
	return s.ServeTLS(l, certFile, keyFile)
}

func (s *Server) listen(defaultAddr string) (net.Listener, error) {
	if s.closed.Load() {
		return nil, http.ErrServerClosed
	}
	return net.Listen("tcp", cmp.Or(s.Addr, defaultAddr))
}

// Serve serves the connections of l until it fails, closes it and returns the error.
// After Shutdown or Close that is [http.ErrServerClosed].
func (s *Server) Serve(l net.Listener) error {
	if secure, ok := l.(*stdhttp.TLSListener); ok {
		return s.serve(secure.Plain, secure.Config)
	}
	return s.serve(l, nil)
}

// ServeTLS is [Server.Serve] over TLS, with the certificate chain and key from two PEM files.
// Both names may be empty if TLSConfig provides the certificate.
func (s *Server) ServeTLS(l net.Listener, certFile, keyFile string) error {
	config := cmp.Or(s.TLSConfig.Clone(), new(tls.Config))
	config.NextProtos = offer(config.NextProtos, s.protocols())
	if certFile != "" || keyFile != "" || len(config.Certificates) == 0 && config.GetCertificate == nil && config.GetConfigForClient == nil {
		cert, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return err
		}
		config.Certificates = []tls.Certificate{cert}
	}
	return s.serve(l, config)
}

func (s *Server) serve(l net.Listener, secure *tls.Config) error {
	s.core.NeverRestart()
	if s.closed.Load() {
		l.Close()
		return http.ErrServerClosed
	}
	base := context.Background()
	if s.BaseContext != nil {
		if base = s.BaseContext(l); base == nil {
			panic("BaseContext returned a nil context")
		}
	}
	config := s.config(base)
	config.TLS = secure
	if err := s.core.Accept(l, config); err != serve.ErrShutDown {
		l.Close()
		return err
	}
	if s.markClosed() { // prefork has begun the shutdown
		<-s.core.Announced()
		s.announceShutdown().Wait()
	}
	return http.ErrServerClosed
}

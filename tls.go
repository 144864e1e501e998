package brisk

import (
	"crypto/tls"
	"errors"
	"net"
	"slices"

	"github.com/brisk/brisk/internal/certs"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/serve"
)

// ServeHandler serves a connection whose TLS handshake chose its protocol. The connection is closed when it returns.
type ServeHandler func(c net.Conn) error

// ListenAndServeTLS serves handler over TLS on a TCP address, with a Server's defaults.
func ListenAndServeTLS(addr, certFile, keyFile string, handler RequestHandler) error {
	return (&Server{Handler: handler}).ListenAndServeTLS(addr, certFile, keyFile)
}

// ListenAndServeTLSEmbed is [ListenAndServeTLS] with the certificate and key as PEM data.
func ListenAndServeTLSEmbed(addr string, certData, keyData []byte, handler RequestHandler) error {
	return (&Server{Handler: handler}).ListenAndServeTLSEmbed(addr, certData, keyData)
}

// ServeTLS serves handler over TLS on ln, with a Server's defaults.
func ServeTLS(ln net.Listener, certFile, keyFile string, handler RequestHandler) error {
	return (&Server{Handler: handler}).ServeTLS(ln, certFile, keyFile)
}

// ServeTLSEmbed is [ServeTLS] with the certificate and key as PEM data.
func ServeTLSEmbed(ln net.Listener, certData, keyData []byte, handler RequestHandler) error {
	return (&Server{Handler: handler}).ServeTLSEmbed(ln, certData, keyData)
}

// ListenAndServeTLS is [Server.ServeTLS] on an address as for [Server.ListenAndServe].
func (s *Server) ListenAndServeTLS(addr, certFile, keyFile string) error {
	return listenAnd(addr, func(ln net.Listener) error { return s.ServeTLS(ln, certFile, keyFile) })
}

// ListenAndServeTLSEmbed is [Server.ServeTLSEmbed] on an address as for [Server.ListenAndServe].
func (s *Server) ListenAndServeTLSEmbed(addr string, certData, keyData []byte) error {
	return listenAnd(addr, func(ln net.Listener) error { return s.ServeTLSEmbed(ln, certData, keyData) })
}

// ServeTLS is [Server.Serve] over TLS, after [Server.AppendCert]. Both names may be empty if the
// server has a certificate already.
func (s *Server) ServeTLS(ln net.Listener, certFile, keyFile string) error {
	if certFile != "" || keyFile != "" {
		if err := s.AppendCert(certFile, keyFile); err != nil {
			return err
		}
	}
	return s.serveTLS(ln)
}

// ServeTLSEmbed is [Server.ServeTLS] with the certificate and key as PEM data.
func (s *Server) ServeTLSEmbed(ln net.Listener, certData, keyData []byte) error {
	if len(certData) > 0 || len(keyData) > 0 {
		if err := s.AppendCertEmbed(certData, keyData); err != nil {
			return err
		}
	}
	return s.serveTLS(ln)
}

var errNoCertificate = errors.New("brisk: TLS needs a certificate: pass one, call AppendCert, or set it in Server.TLSConfig")

func (s *Server) serveTLS(ln net.Listener) error {
	var config exchange.Config
	s.configure(&config)
	var err error
	if config.TLS, err = s.servedTLS(); err != nil {
		return err
	}
	s.mu.Lock()
	ownProtocols := len(s.protocols) > 0
	s.mu.Unlock()
	if ownProtocols { // crypto/tls refuses a client with which it has no protocol in common
		config.TLS.NextProtos = offerHTTP1(config.TLS.NextProtos)
	}
	if s.HTTP2 || s.HTTP2WebSockets {
		config.TLS.NextProtos = offerHTTP2(config.TLS.NextProtos)
	} else if slices.Contains(config.TLS.NextProtos, "h2") && s.protocol("h2") == nil { // as autocert's config has
		config.TLS.NextProtos = slices.DeleteFunc(offerHTTP1(config.TLS.NextProtos), func(name string) bool { return name == "h2" })
	}
	return s.core.Serve(ln, &config)
}

// servedTLS returns a copy of TLSConfig whose certificates follow their files.
func (s *Server) servedTLS() (*tls.Config, error) {
	s.mu.Lock()
	config := s.tlsConfig().Clone()
	s.mu.Unlock()
	if len(config.Certificates) == 0 && config.GetCertificate == nil && config.GetConfigForClient == nil {
		return nil, errNoCertificate
	}
	s.certificates.Follow(config, s.log)
	return config, nil
}

func init() {
	serve.TLSOf = func(server interface{ AppendCert(_, _ string) error }) (*tls.Config, error) {
		return server.(*Server).servedTLS()
	}
}

// offerHTTP1 returns a copy of protocols that has "http/1.1".
func offerHTTP1(protocols []string) []string {
	protocols = slices.Clone(protocols)
	if !slices.Contains(protocols, "http/1.1") {
		protocols = append(protocols, "http/1.1")
	}
	return protocols
}

// offerHTTP2 returns protocols with "h2" before "http/1.1". A place that they have already is kept.
func offerHTTP2(protocols []string) []string {
	protocols = offerHTTP1(protocols)
	if !slices.Contains(protocols, "h2") {
		protocols = slices.Insert(protocols, slices.Index(protocols, "http/1.1"), "h2")
	}
	return protocols
}

// tlsConfig needs s.mu.
func (s *Server) tlsConfig() *tls.Config {
	if s.TLSConfig == nil {
		s.TLSConfig = &tls.Config{}
	}
	return s.TLSConfig
}

// AppendCert adds a certificate from PEM files to TLSConfig. Of several, each client gets the
// one for the name that it asks for. The TLS entry points read the files again when they
// change, which they check at most once a second; until both are valid, the old pair is served.
func (s *Server) AppendCert(certFile, keyFile string) error {
	return s.appendCert(s.certificates.Load(certFile, keyFile))
}

// AppendCertEmbed is [Server.AppendCert] for PEM data.
func (s *Server) AppendCertEmbed(certData, keyData []byte) error {
	return s.appendCert(s.certificates.Parse(certData, keyData))
}

func (s *Server) appendCert(cert tls.Certificate, err error) error {
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.tlsConfig().Certificates = append(s.tlsConfig().Certificates, cert)
	}
	return err
}

// NextProto offers the protocol key by ALPN, and has nph serve the connections that choose it.
// Call it before the server starts.
func (s *Server) NextProto(key string, nph ServeHandler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.protocols == nil {
		s.protocols = map[string]ServeHandler{}
	}
	s.protocols[key] = nph
	if config := s.tlsConfig(); !slices.Contains(config.NextProtos, key) {
		config.NextProtos = append(config.NextProtos, key)
	}
}

// GenerateTestCertificate returns a self-signed certificate for a host name or IP address, and
// its key, both as PEM. It is valid for a year, and can be its own root in a client's pool.
func GenerateTestCertificate(host string) (cert, key []byte, err error) {
	return certs.SelfSigned(host)
}

//go:build linux

package workload

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log"
	"net"
	"time"
)

// Listen opens the listener that the flags ask for, or ends the program.
// For the transport "tls" it is a plain one: the server brings its own TLS.
func Listen() net.Listener {
	ln, err := net.Listen("tcp4", *Addr)
	check(err)
	switch *Transport {
	case "tcp", "tls":
	case "wrapped":
		ln = wrappedListener{ln}
	case "tlslisten":
		ln = tls.NewListener(ln, TLSConfig()) // what tls.Listen returns
	default:
		log.Fatalf("there is no transport %q", *Transport)
	}
	return ln
}

// A wrappedListener hides the sockets, as a listener that limits or meters connections does.
type wrappedListener struct{ net.Listener }

func (l wrappedListener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &struct{ net.Conn }{c}, nil
}

// TLSConfig returns settings for TLS 1.3 with a new certificate.
func TLSConfig() *tls.Config {
	certificate, err := tls.X509KeyPair(Certificate())
	check(err)
	return &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{certificate}}
}

// Certificate returns a new self-signed P-256 certificate and its key, as PEM.
func Certificate() (certificate, key []byte) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(err)
	template := &x509.Certificate{IPAddresses: []net.IP{{127, 0, 0, 1}}, NotBefore: time.Now(), NotAfter: time.Now().Add(24 * time.Hour)}
	certificate, err = x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	check(err)
	key, err = x509.MarshalPKCS8PrivateKey(private)
	check(err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

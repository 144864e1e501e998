// Package certs loads TLS certificates and keeps them current as their files change.
// It imports only the standard library.
package certs

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"
)

// checkInterval is the least time between two looks at the same files.
const checkInterval = time.Second

// Parse returns the certificate in PEM data.
func Parse(certData, keyData []byte) (tls.Certificate, error) {
	cert, err := tls.X509KeyPair(Tidy(certData), Tidy(keyData))
	if err != nil {
		return cert, fmt.Errorf("brisk: cannot use the certificate and key: %w", err)
	}
	return cert, nil
}

// A Store remembers which files certificates came from. The zero value is ready to use.
type Store struct {
	mu    sync.Mutex
	pairs map[*byte]*pair // by the first byte of the certificate as it was first loaded
}

// A pair is the two files of a certificate.
type pair struct {
	certFile, keyFile string

	mu       sync.Mutex
	checked  time.Time
	contents [2][]byte // as last read, whether or not they were valid
	current  *tls.Certificate
}

// Load returns the certificate in two PEM files.
func (s *Store) Load(certFile, keyFile string) (tls.Certificate, error) {
	p := &pair{certFile: certFile, keyFile: keyFile}
	if err := p.reload(); err != nil {
		return tls.Certificate{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pairs == nil {
		s.pairs = map[*byte]*pair{}
	}
	s.pairs[identity(p.current)] = p
	return *p.current, nil
}

func identity(cert *tls.Certificate) *byte {
	if len(cert.Certificate) == 0 || len(cert.Certificate[0]) == 0 {
		return nil
	}
	return &cert.Certificate[0][0]
}

// reload compares contents rather than dates, which renames and links can leave unchanged.
// It reports each bad state of the files once.
func (p *pair) reload() error {
	p.checked = time.Now()
	certData, certErr := os.ReadFile(p.certFile)
	keyData, keyErr := os.ReadFile(p.keyFile)
	if p.current != nil && bytes.Equal(certData, p.contents[0]) && bytes.Equal(keyData, p.contents[1]) {
		return nil
	}
	p.contents = [2][]byte{certData, keyData}
	for _, err := range []error{certErr, keyErr} {
		if err != nil {
			return fmt.Errorf("brisk: cannot read the certificate and key: %w", err)
		}
	}
	cert, err := Parse(certData, keyData)
	if err != nil {
		return fmt.Errorf("%w (in %s and %s)", err, p.certFile, p.keyFile)
	}
	p.current = &cert
	return nil
}

func (p *pair) latest(report func(error)) *tls.Certificate {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.checked) >= checkInterval {
		if err := p.reload(); err != nil {
			report(err)
		}
	}
	return p.current
}

// Follow makes config serve the latest version of each of its certificates that came from Load.
// It chooses among them as crypto/tls does. report gets the errors of reading files again.
func (s *Store) Follow(config *tls.Config, report func(error)) {
	fixed, own := config.Certificates, config.GetCertificate
	pairs := make([]*pair, len(fixed))
	s.mu.Lock()
	for i := range fixed {
		pairs[i] = s.pairs[identity(&fixed[i])]
	}
	s.mu.Unlock()
	if !slices.ContainsFunc(pairs, func(p *pair) bool { return p != nil }) {
		return
	}

	latest := func(i int) *tls.Certificate {
		if pairs[i] != nil {
			if cert := pairs[i].latest(report); identity(cert) != identity(&fixed[i]) {
				return cert
			}
		}
		return &fixed[i] // which the program may have given a staple
	}
	config.Certificates = nil // or crypto/tls would not ask for a client that sends no name
	config.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if own != nil && hello.ServerName != "" {
			if cert, err := own(hello); cert != nil || err != nil {
				return cert, err
			}
		}
		for i := range fixed {
			if cert := latest(i); len(fixed) == 1 || hello.SupportsCertificate(cert) == nil {
				return cert, nil
			}
		}
		return latest(0), nil
	}
}

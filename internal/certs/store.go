// Package certs loads TLS certificates, keeps them current as their files change, and reports their flaws.
// It imports only the standard library.
package certs

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"
)

// checkInterval is the least time between two reads of the same files.
const checkInterval = time.Second

// A Log takes a message and pairs of names and values, as slog does.
type Log func(level slog.Level, message string, args ...any)

// A Store remembers where certificates came from. The zero value is ready to use, by any goroutine.
type Store struct {
	mu      sync.Mutex        // guards sources; never held together with a source's
	sources map[*byte]*source // by the first byte of the certificate as it was first loaded
}

// A source is where one certificate comes from: two files, or memory if their names are empty.
type source struct {
	certFile, keyFile string

	mu       sync.Mutex // guards the fields below
	checked  time.Time
	contents [2][]byte // as last read
	onDisk   *version  // parsed from contents, or nil
	readErr  error     // why it is nil
	served   *version
	// The last causes that were logged, so that each is logged once.
	loggedKept, loggedFlaw string
}

// Load returns the certificate in two PEM files.
func (s *Store) Load(certFile, keyFile string) (tls.Certificate, error) {
	src := &source{certFile: certFile, keyFile: keyFile}
	if src.read(); src.readErr != nil {
		return tls.Certificate{}, src.readErr
	}
	src.served = src.onDisk
	return s.add(src), nil
}

// Parse returns the certificate in PEM data.
func (s *Store) Parse(certData, keyData []byte) (tls.Certificate, error) {
	v, err := parse(certData, keyData)
	if err != nil {
		return tls.Certificate{}, err
	}
	return s.add(&source{served: v}), nil
}

func (s *Store) add(src *source) tls.Certificate {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sources == nil {
		s.sources = map[*byte]*source{}
	}
	s.sources[identity(&src.served.cert)] = src
	return src.served.cert
}

func (s *Store) sourceOf(cert *tls.Certificate) *source {
	s.mu.Lock()
	defer s.mu.Unlock()
	if src := s.sources[identity(cert)]; src != nil {
		return src
	}
	return &source{served: newVersion(*cert, nil)}
}

func identity(cert *tls.Certificate) *byte {
	if len(cert.Certificate) == 0 || len(cert.Certificate[0]) == 0 {
		return nil
	}
	return &cert.Certificate[0][0]
}

func (s *source) hasFiles() bool { return s.certFile != "" }

func (s *source) withFile(flaw error) error {
	if !s.hasFiles() {
		return flaw
	}
	return fmt.Errorf("%w (in %s)", flaw, s.certFile)
}

// read compares contents rather than dates, which renames and links can leave unchanged.
func (s *source) read() {
	s.checked = time.Now()
	certData, certErr := os.ReadFile(s.certFile)
	keyData, keyErr := os.ReadFile(s.keyFile)
	if s.served != nil && bytes.Equal(certData, s.contents[0]) && bytes.Equal(keyData, s.contents[1]) {
		return
	}
	s.contents, s.loggedKept = [2][]byte{certData, keyData}, ""
	if err := cmp.Or(certErr, keyErr); err != nil {
		s.onDisk, s.readErr = nil, fmt.Errorf("brisk: cannot read the certificate and key: %w", err)
	} else if s.onDisk, s.readErr = parse(certData, keyData); s.readErr != nil {
		s.readErr = fmt.Errorf("%w (in %s and %s)", s.readErr, s.certFile, s.keyFile)
	}
}

// adopt serves the version on disk unless it is worse than the one being served, and then returns why.
// Time alone can change the answer, as either version expires or becomes valid.
func (s *source) adopt() error {
	if s.onDisk == nil {
		return s.readErr
	}
	old, _ := s.served.flaw(s.checked)
	if level, flaw := s.onDisk.flaw(s.checked); level > old {
		return s.withFile(flaw)
	}
	s.served = s.onDisk
	return nil
}

// warn logs a flaw of the version being served, once.
func (s *source) warn(log Log) {
	switch _, flaw := s.served.flaw(time.Now()); {
	case flaw == nil:
		s.loggedFlaw = ""
	case flaw.Error() != s.loggedFlaw:
		s.loggedFlaw = flaw.Error()
		log(slog.LevelWarn, "serving a certificate that clients may refuse", "error", s.withFile(flaw))
	}
}

func (s *source) latest(log Log) *tls.Certificate {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.checked) >= checkInterval {
		s.read()
		if err := s.adopt(); err != nil && err.Error() != s.loggedKept {
			s.loggedKept = err.Error()
			log(slog.LevelError, "keeping the old certificate", "error", err)
		}
		s.warn(log)
	}
	return &s.served.cert
}

// Follow logs the flaws of config's certificates, and makes it serve the latest good version of
// each that came from Load. It chooses among them as crypto/tls does.
func (s *Store) Follow(config *tls.Config, log Log) {
	fixed, own := config.Certificates, config.GetCertificate
	sources := make([]*source, len(fixed))
	for i := range fixed {
		sources[i] = s.sourceOf(&fixed[i])
		track(sources[i])
		sources[i].mu.Lock()
		sources[i].warn(log)
		sources[i].mu.Unlock()
	}
	if !slices.ContainsFunc(sources, (*source).hasFiles) {
		return
	}

	latest := func(i int) *tls.Certificate {
		if sources[i].hasFiles() {
			if cert := sources[i].latest(log); identity(cert) != identity(&fixed[i]) {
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

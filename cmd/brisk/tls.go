package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/certs"
)

const (
	maxPEMSize = 4 << 20

	// The ends of the labels of PEM blocks.
	certLabel, keyLabel = " CERTIFICATE-", "PRIVATE KEY-"
)

// tlsFlags say where a server's certificate comes from.
type tlsFlags struct {
	cert, key string
	acme      acmeFlags
}

func (t *tlsFlags) define(f *flagSet) {
	f.text(&t.cert, "cert FILE", "serve HTTPS and HTTP/2 with this PEM certificate")
	f.text(&t.key, "key FILE", "its private key, unless that is in the same file")
	t.acme.define(f)
}

func (t *tlsFlags) wanted() bool { return t.cert != "" || t.acme.wanted() }

func (t *tlsFlags) keyFile() string { return cmp.Or(t.key, t.cert) }

// secret returns the file or folder that holds private keys, if there is one.
func (t *tlsFlags) secret() string { return cmp.Or(t.keyFile(), t.acme.cache) }

func (t *tlsFlags) check() error {
	switch {
	case t.keyFile() != "" && t.acme.wanted():
		return usagef("give either -cert and -key, or -acme, not both")
	case t.key != "" && t.cert == "":
		return usagef("-key needs its certificate: add -cert FILE")
	}
	return t.acme.check()
}

func (t *tlsFlags) apply(s *brisk.Server) error {
	if t.acme.wanted() {
		return t.acme.apply(s)
	}
	if err := s.AppendCert(t.cert, t.keyFile()); err != nil {
		return t.explain(err)
	}
	return nil
}

// explain looks into the files for why they could not be used.
func (t *tlsFlags) explain(err error) error {
	cert, certErr := readFile("-cert", t.cert, maxPEMSize)
	key, keyErr := readFile("-key", t.keyFile(), maxPEMSize)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return err
	}
	cert, key = certs.Tidy(cert), certs.Tidy(key)
	_, keyDamage := certs.Blocks(key)
	has := func(data []byte, label string) bool { return bytes.Contains(data, []byte(label)) }
	switch {
	case !has(cert, certLabel) && has(cert, keyLabel) && has(key, certLabel):
		return fmt.Errorf("the certificate and the key are swapped: use -cert %s -key %s", t.key, t.cert)
	case !has(cert, certLabel):
		return fmt.Errorf("%s holds no PEM certificate: give -cert a file with a BEGIN CERTIFICATE line (openssl converts DER and PFX)", t.cert)
	case !has(key, keyLabel) && t.key == "":
		return fmt.Errorf("%s holds no private key: add -key FILE", t.cert)
	case !has(key, keyLabel):
		return fmt.Errorf("%s holds no PEM private key: give -key a file with a BEGIN PRIVATE KEY line", t.key)
	case has(key, "BEGIN ENCRYPTED"), has(key, ",ENCRYPTED"):
		return fmt.Errorf("the key in %s has a passphrase: make a copy without, by openssl pkey -in %[1]s -out plain.key", t.keyFile())
	case errors.Is(err, certs.ErrDamaged):
		return fmt.Errorf("%s is cut off or damaged: copy or export it again", t.cert)
	case keyDamage != nil:
		return fmt.Errorf("%s is cut off or damaged: copy or export it again", t.keyFile())
	case strings.Contains(err.Error(), "does not match"): // crypto/tls has no error value for it
		return fmt.Errorf("the key in %s does not match the certificate in %s: use the key that it was issued for, and put your own certificate first in a chain", t.keyFile(), t.cert)
	}
	return fmt.Errorf("%w: a file is damaged or of an unknown kind, so copy or export it again", err)
}

package main

import (
	"cmp"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cmd/brisk/internal/input"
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
	if _, err := (input.KeyPair{Cert: t.cert, Key: t.key, CertName: "-cert", KeyName: "-key"}).Check(); err != nil {
		return err
	}
	return s.AppendCert(t.cert, t.keyFile())
}

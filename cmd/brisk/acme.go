package main

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"
	"golang.org/x/net/idna"

	"github.com/brisk/brisk"
)

// acmeFlags ask for certificates from an authority, which checks the domain over TLS (RFC 8737).
type acmeFlags struct {
	domains              []string
	email, cache, server string

	store string // set by check: the authority's own folder in the cache
}

func (a *acmeFlags) define(f *flagSet) {
	f.list(&a.domains, "acme DOMAIN,...", "serve HTTPS on :443 with certificates from Let's\nEncrypt, whose terms of service this accepts")
	f.text(&a.email, "acme-email ADDR", "a contact for the authority")
	f.text(&a.cache, "acme-cache DIR", "where to keep keys (default: the user's cache folder)")
	f.text(&a.server, "acme-server URL", "the directory of another ACME authority")
}

func (a *acmeFlags) wanted() bool { return len(a.domains) > 0 }

func (a *acmeFlags) check() error {
	if !a.wanted() {
		if a.email != "" || a.cache != "" || a.server != "" {
			return usagef("-acme-email, -acme-cache and -acme-server need -acme DOMAIN")
		}
		return nil
	}
	for i, text := range a.domains {
		name := strings.TrimRight(strings.TrimPrefix(text, "https://"), "./")
		name, err := idna.Lookup.ToASCII(name)
		if err != nil || !strings.Contains(name, ".") || net.ParseIP(name) != nil {
			return usagef("-acme %q: give a public name such as example.com, with no port or wildcard; for other names use -cert and -key", text)
		}
		a.domains[i] = name
	}
	a.server = cmp.Or(a.server, autocert.DefaultACMEDirectory)
	u, err := url.Parse(a.server)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return usagef("-acme-server %q: give the whole URL of the authority's directory", a.server)
	}
	if a.cache == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("nowhere to keep certificates (%w): add -acme-cache DIR", err)
		}
		a.cache = filepath.Join(base, "brisk", "acme")
	}
	a.store = filepath.Join(a.cache, u.Hostname()) // or a trial's certificate would be served in earnest
	return nil
}

func (a *acmeFlags) apply(s *brisk.Server) error {
	// Without a store each start would order anew, and soon be over the authority's limit.
	if err := checkWritable(a.store); err != nil {
		return fmt.Errorf("cannot keep certificates in %s (%w): choose a folder with -acme-cache DIR", a.store, withoutPath(err))
	}
	manager := &autocert.Manager{
		Prompt:     autocert.AcceptTOS,
		Cache:      autocert.DirCache(a.store),
		HostPolicy: autocert.HostWhitelist(a.domains...),
		Email:      a.email,
		Client:     &acme.Client{DirectoryURL: a.server},
	}
	s.TLSConfig = manager.TLSConfig()
	s.TLSConfig.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		cert, err := manager.GetCertificate(hello)
		if err != nil && slices.Contains(a.domains, hello.ServerName) {
			s.Logger.Printf("brisk: no certificate for %s; check that the name and its port 443 lead here: %.500q", hello.ServerName, err)
		}
		return cert, err
	}
	return nil
}

func checkWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, "probe")
	if err != nil {
		return err
	}
	f.Close()
	return os.Remove(f.Name())
}

package main

import (
	"fmt"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cmd/brisk/internal/input"
	"github.com/brisk/brisk/internal/autotls"
)

// acmeFlags ask for certificates from an authority, which checks the domain over TLS (RFC 8737).
type acmeFlags struct {
	domains                  []string
	email, cache, server, ca string

	manager *autotls.Manager // set by apply
}

func (a *acmeFlags) define(f *flagSet) {
	f.list(&a.domains, "acme DOMAIN,...", "serve HTTPS on :443 with certificates from Let's\nEncrypt, whose terms of service this accepts")
	f.text(&a.email, "acme-email ADDR", "a contact for the authority")
	f.text(&a.cache, "acme-cache DIR", "where to keep keys (default: the user's cache folder)")
	f.text(&a.server, "acme-server URL", "the directory of another ACME authority")
	f.text(&a.ca, "acme-ca FILE", "verify that authority against these PEM certificates")
}

func (a *acmeFlags) wanted() bool { return len(a.domains) > 0 }

func (a *acmeFlags) check() (err error) {
	if !a.wanted() {
		if a.email != "" || a.cache != "" || a.server != "" || a.ca != "" {
			return usagef("-acme-email, -acme-cache, -acme-server and -acme-ca need -acme DOMAIN")
		}
		return nil
	}
	for i, text := range a.domains {
		if a.domains[i], err = autotls.ParseHost(strings.TrimRight(strings.TrimPrefix(text, "https://"), "./")); err != nil {
			return usagef("-acme %q: %w; for other names use -cert and -key", text, err)
		}
	}
	directory, err := autotls.ParseDirectory(a.server)
	if err != nil {
		return usagef("-acme-server %q: %w", a.server, err)
	}
	if a.ca != "" && directory.Scheme != "https" {
		return usagef("-acme-ca is for TLS: start -acme-server with https://")
	}
	if a.cache == "" {
		if a.cache, err = autotls.DefaultCache(); err != nil {
			return fmt.Errorf("nowhere to keep certificates (%w): add -acme-cache DIR", err)
		}
	}
	return nil
}

func (a *acmeFlags) apply(s *brisk.Server) (err error) {
	config := autotls.Config{Directory: a.server, Email: a.email, Cache: a.cache, Logger: s.Logger}
	if a.ca != "" {
		roots, err := input.ReadRoots("-acme-ca", a.ca)
		if err != nil {
			return err
		}
		config.Roots = input.Pool(roots)
	}
	if a.manager, err = autotls.New(config); err != nil {
		return fmt.Errorf("%w: choose a folder with -acme-cache DIR", err)
	}
	s.TLSConfig = a.manager.TLSConfig()
	return a.manager.SetHosts(a.domains)
}

// start begins the orders and renewals, if any are wanted. Only a process that serves calls it.
func (a *acmeFlags) start() (stop func()) {
	if a.manager == nil {
		return func() {}
	}
	a.manager.Start()
	return a.manager.Close
}

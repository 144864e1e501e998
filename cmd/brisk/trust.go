package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"

	"github.com/brisk/brisk/internal/certs"
)

// trustFlags say which servers a client believes.
type trustFlags struct {
	ca       string
	insecure bool
}

func (t *trustFlags) define(f *flagSet, server string) {
	f.text(&t.ca, "ca FILE", "verify "+server+" against these PEM certificates")
	f.toggle(&t.insecure, "insecure", "do not verify "+server)
}

func (t *trustFlags) config(usesTLS bool) (*tls.Config, error) {
	switch {
	case (t.ca != "" || t.insecure) && !usesTLS:
		return nil, usagef("-ca and -insecure are for TLS: start the URL with https://")
	case t.ca != "" && t.insecure:
		return nil, usagef("give either -ca or -insecure, not both")
	case t.ca == "":
		return &tls.Config{InsecureSkipVerify: t.insecure}, nil
	}
	roots, err := readRoots("-ca", t.ca)
	if err != nil {
		return nil, err
	}
	return &tls.Config{RootCAs: roots}, nil
}

// readRoots reads the certificates in the file that the named flag gives.
func readRoots(flag, file string) (*x509.CertPool, error) {
	data, err := readFile(flag, file, maxPEMSize)
	if err != nil {
		return nil, err
	}
	blocks, err := certs.Blocks(data)
	if err != nil {
		return nil, fmt.Errorf("%s is cut off or damaged: copy or export it again", file)
	}
	if slices.ContainsFunc(blocks, func(b *pem.Block) bool { return b.Type == certs.TrustedLabel }) { // its settings may forbid trusting it
		return nil, fmt.Errorf("%s holds a TRUSTED CERTIFICATE block, whose trust settings cannot be applied: convert it with openssl x509 -in %[1]s -out plain.pem", file)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(certs.Tidy(data)) {
		return nil, fmt.Errorf("%s holds no intact PEM certificate: give %s a file with a BEGIN CERTIFICATE block", file, flag)
	}
	return roots, nil
}

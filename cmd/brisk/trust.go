package main

import (
	"crypto/tls"

	"github.com/brisk/brisk/cmd/brisk/internal/input"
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
	roots, err := input.ReadRoots("-ca", t.ca)
	if err != nil {
		return nil, err
	}
	return &tls.Config{RootCAs: input.Pool(roots)}, nil
}

package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"time"
)

// TrustedLabel marks OpenSSL's own form of a certificate, which has trust settings after the standard bytes.
const TrustedLabel = "TRUSTED CERTIFICATE"

// ErrDamaged is the cause when a PEM block lacks its first or last line, or cannot be decoded.
var ErrDamaged = errors.New("a PEM block is cut off or damaged")

// Blocks returns the intact blocks of PEM text, and ErrDamaged if it has others, which a decoder would skip in silence.
func Blocks(data []byte) (blocks []*pem.Block, err error) {
	data = Tidy(data)
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, block)
	}
	const begin, end = "-----BEGIN", "-----END"
	boundaries := bytes.Count(data, []byte(begin)) + bytes.Count(data, []byte(end))
	data = bytes.TrimSpace(data)
	lastLine := data[bytes.LastIndexByte(data, '\n')+1:]
	endsInBegin := len(lastLine) > len("-----") && bytes.HasPrefix([]byte(begin), lastLine)
	if boundaries != 2*len(blocks) || endsInBegin {
		err = ErrDamaged
	}
	return blocks, err
}

// A version is a certificate and its key as they were read at one time. It never changes.
type version struct {
	cert   tls.Certificate
	chain  []*x509.Certificate // the leaf first; empty if it cannot be parsed
	damage error               // why a part of the chain is missing or unreadable
}

func parse(certData, keyData []byte) (*version, error) {
	blocks, damage := Blocks(certData)
	var chain []byte
	for _, block := range blocks {
		var standard asn1.RawValue
		if block.Type == TrustedLabel || block.Type == "X509 CERTIFICATE" {
			if _, err := asn1.Unmarshal(block.Bytes, &standard); err == nil {
				block = &pem.Block{Type: "CERTIFICATE", Bytes: standard.FullBytes}
			}
		}
		chain = append(chain, pem.EncodeToMemory(block)...)
	}
	cert, err := tls.X509KeyPair(chain, Tidy(keyData))
	if err != nil {
		if damage != nil { // the likelier cause: without its first block, a chain "does not match" its key
			err = damage
		}
		return nil, fmt.Errorf("brisk: cannot use the certificate and key: %w", err)
	}
	return newVersion(cert, damage), nil
}

func newVersion(cert tls.Certificate, damage error) *version {
	v := &version{cert: cert, damage: damage}
	for i, der := range cert.Certificate {
		parsed, err := x509.ParseCertificate(der)
		if err != nil {
			v.damage = fmt.Errorf("certificate %d of the chain is damaged: %w", i+1, err)
			break
		}
		v.chain = append(v.chain, parsed)
	}
	return v
}

// A severity ranks the flaws of a certificate that can be served.
type severity int

const (
	sound       severity = iota
	chainFlawed          // some clients refuse it
	leafFlawed           // all do
)

// flaw returns the worst that is wrong with v at that time.
func (v *version) flaw(now time.Time) (severity, error) {
	for i, cert := range v.chain {
		level := chainFlawed
		if i == 0 {
			level = leafFlawed
		}
		switch {
		case now.After(cert.NotAfter):
			return level, fmt.Errorf("%s expired on %s", nameOf(cert), cert.NotAfter.Format(time.RFC3339))
		case now.Before(cert.NotBefore):
			return level, fmt.Errorf("%s is not valid until %s", nameOf(cert), cert.NotBefore.Format(time.RFC3339))
		}
	}
	if v.damage != nil {
		return chainFlawed, fmt.Errorf("the chain is incomplete: %w", v.damage)
	}
	return sound, nil
}

func nameOf(cert *x509.Certificate) string {
	name := cert.Subject.CommonName
	if len(cert.DNSNames) > 0 {
		name = cert.DNSNames[0]
	}
	return fmt.Sprintf("the certificate of %q", name)
}

package input

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brisk/brisk/internal/certs"
)

const (
	maxPEMSize = 4 << 20

	// The ends of the labels of PEM blocks.
	certLabel, keyLabel = " CERTIFICATE-", "PRIVATE KEY-"
)

// A KeyPair is the files of a certificate and its key, and the flags or keys that name them. Key may be empty.
type KeyPair struct{ Cert, Key, CertName, KeyName string }

func (p KeyPair) keyFile() string { return cmp.Or(p.Key, p.Cert) }

// Check returns the certificate if a server can use the files.
func (p KeyPair) Check() (*x509.Certificate, error) {
	cert, err := new(certs.Store).Load(p.Cert, p.keyFile())
	if err != nil {
		return nil, p.explain(err)
	}
	return x509.ParseCertificate(cert.Certificate[0])
}

// explain looks into the files for why they could not be used.
func (p KeyPair) explain(err error) error {
	cert, certErr := ReadFile(p.CertName, p.Cert, maxPEMSize)
	key, keyErr := ReadFile(p.KeyName, p.keyFile(), maxPEMSize)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return err
	}
	cert, key = certs.Tidy(cert), certs.Tidy(key)
	_, keyDamage := certs.Blocks(key)
	has := func(data []byte, label string) bool { return bytes.Contains(data, []byte(label)) }
	switch {
	case !has(cert, certLabel) && has(cert, keyLabel) && has(key, certLabel):
		return fmt.Errorf("the certificate and the key are swapped: use %s %s %s %s", p.CertName, p.Key, p.KeyName, p.Cert)
	case !has(cert, certLabel):
		return fmt.Errorf("%s holds no PEM certificate: give %s a file with a BEGIN CERTIFICATE line (openssl converts DER and PFX)", p.Cert, p.CertName)
	case !has(key, keyLabel) && p.Key == "":
		return fmt.Errorf("%s holds no private key: add %s FILE", p.Cert, p.KeyName)
	case !has(key, keyLabel):
		return fmt.Errorf("%s holds no PEM private key: give %s a file with a BEGIN PRIVATE KEY line", p.Key, p.KeyName)
	case has(key, "BEGIN ENCRYPTED"), has(key, ",ENCRYPTED"):
		return fmt.Errorf("the key in %s has a passphrase: make a copy without, by openssl pkey -in %[1]s -out plain.key", p.keyFile())
	case errors.Is(err, certs.ErrDamaged):
		return fmt.Errorf("%s is cut off or damaged: copy or export it again", p.Cert)
	case keyDamage != nil:
		return fmt.Errorf("%s is cut off or damaged: copy or export it again", p.keyFile())
	case strings.Contains(err.Error(), "does not match"): // crypto/tls has no error value for it
		return fmt.Errorf("the key in %s does not match the certificate in %s: use the key that it was issued for, and put your own certificate first in a chain", p.keyFile(), p.Cert)
	}
	return fmt.Errorf("%w: a file is damaged or of an unknown kind, so copy or export it again", err)
}

// ReadRoots returns the PEM text of the certificates in a file, for Pool. Its error calls the file what.
func ReadRoots(what, file string) ([]byte, error) {
	data, err := ReadFile(what, file, maxPEMSize)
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
	data = certs.Tidy(data)
	if !x509.NewCertPool().AppendCertsFromPEM(data) {
		return nil, fmt.Errorf("%s holds no intact PEM certificate: give %s a file with a BEGIN CERTIFICATE block", file, what)
	}
	return data, nil
}

// Pool returns a result of ReadRoots as a pool. Without one it returns nil, which stands for the system's roots.
func Pool(roots []byte) *x509.CertPool {
	if roots == nil {
		return nil
	}
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(roots)
	return pool
}

//go:build linux

package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/brisk/brisk"
)

// The servers' working directory is a folder with these in it, and a temporary directory for each role.
const (
	certFile = "cert.pem"
	keyFile  = "key.pem"
	// preforkKeyFile is a copy of keyFile, which is sometimes broken.
	preforkKeyFile = "prefork-key.pem"
	filesDir       = "files"
	fileCount      = 11
	firstBytes     = 1 << 10
)

// staticFile returns the name and content of the nth file. Each is twice as large as the one before.
func staticFile(n int) (name string, content []byte) {
	name = fmt.Sprintf("%d.txt", n)
	return name, text(name, firstBytes<<n)
}

func fillFolder(dir string) error {
	cert, key, err := brisk.GenerateTestCertificate("127.0.0.1")
	err = errors.Join(err,
		os.WriteFile(filepath.Join(dir, certFile), cert, 0o600),
		os.WriteFile(filepath.Join(dir, keyFile), key, 0o600),
		os.WriteFile(filepath.Join(dir, preforkKeyFile), key, 0o600))
	for _, name := range []string{filesDir, driverRole, serverRole, proxyRole, preforkRole, backendRole} {
		err = errors.Join(err, os.Mkdir(filepath.Join(dir, name), 0o700))
	}
	for n := range fileCount {
		name, content := staticFile(n)
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, filesDir, name), content, 0o600))
	}
	return err
}

// breakPreforkKey replaces the key with one that does not match the certificate.
func breakPreforkKey(dir string) (repair func() error, err error) {
	name := filepath.Join(dir, preforkKeyFile)
	good, readErr := os.ReadFile(name)
	_, other, err := brisk.GenerateTestCertificate("127.0.0.1")
	repair = func() error { return os.WriteFile(name, good, 0o600) }
	return repair, errors.Join(readErr, err, os.WriteFile(name, other, 0o600))
}

// trust returns a client's configuration that accepts the certificate in dir.
func trust(dir string) (*tls.Config, error) {
	cert, err := os.ReadFile(filepath.Join(dir, certFile))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cert)
	return &tls.Config{RootCAs: roots, ServerName: "127.0.0.1"}, err
}

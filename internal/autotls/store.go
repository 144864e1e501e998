package autotls

import (
	"cmp"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/brisk/brisk/internal/bytesconv"
)

// lockPoll is how often a lock that another holds is tried again.
const lockPoll = 100 * time.Millisecond

// A fileKind ends the name of a file, after the host's. Certificates and the account's key have the
// names and the format that package autocert gives them, so the folders of earlier releases stay in use.
type fileKind string

const (
	certificateFile fileKind = ""
	keyFile         fileKind = "+key"
	httpAnswerFile  fileKind = "+http-01"
	tlsAnswerFile   fileKind = "+token"
	failureFile     fileKind = "+failure"
	lockFile        fileKind = "+lock"
)

// accountName takes the place of a host in the names of the account's files.
const accountName = "acme_account"

var hostBytes = bytesconv.SetOf(bytesconv.Alphanumeric + "-._")

// isHostName reports whether name, which may be a peer's text, is safe as the start of a file's name and in a URL.
func isHostName(name string) bool {
	return name != "" && len(name) <= 253 && name[0] != '.' && hostBytes.HasAll([]byte(name))
}

// A store is the folder of one authority.
type store string

// openStore makes sure that dir can be written. Otherwise each start would order anew, and soon be over the authority's limit.
func openStore(dir string) (store, error) {
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = store(dir).write("probe", keyFile, nil)
		store(dir).remove("probe", keyFile)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return "", fmt.Errorf("cannot keep certificates in %s (%w)", dir, err)
	}
	return store(dir), nil
}

func (s store) path(name string, kind fileKind) string {
	return filepath.Join(string(s), name+string(kind))
}

func (s store) read(name string, kind fileKind) ([]byte, error) {
	if !isHostName(name) {
		return nil, fs.ErrNotExist
	}
	return os.ReadFile(s.path(name, kind))
}

// write replaces a file at once, so that no reader sees a part. Only its owner can read it.
func (s store) write(name string, kind fileKind, data []byte) error {
	f, err := os.CreateTemp(string(s), ".new")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := cmp.Or(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), s.path(name, kind))
}

func (s store) remove(name string, kind fileKind) { os.Remove(s.path(name, kind)) }

func (s store) readCertificate(name string, kind fileKind) (*tls.Certificate, error) {
	text, err := s.read(name, kind)
	if err != nil {
		return nil, err
	}
	cert, err := tls.X509KeyPair(text, text)
	if err == nil && cert.Leaf == nil { // as under GODEBUG=x509keypairleaf=0
		cert.Leaf, err = x509.ParseCertificate(cert.Certificate[0])
	}
	if err != nil {
		return nil, err
	}
	return &cert, nil
}

func (s store) writeCertificate(name string, kind fileKind, cert *tls.Certificate) error {
	text, err := encodeKey(cert.PrivateKey)
	if err != nil {
		return err
	}
	for _, der := range cert.Certificate {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	return s.write(name, kind, text)
}

// encodeKey takes an ECDSA key, the only kind that this package and package acme make.
func encodeKey(key crypto.PrivateKey) ([]byte, error) {
	der, err := x509.MarshalECPrivateKey(key.(*ecdsa.PrivateKey))
	return pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), err
}

// lock waits until no other process or goroutine holds the lock for name. The system releases the lock of a
// process that dies. The file is never removed, since two could then lock different files of one name.
func (s store) lock(ctx context.Context, name string) (unlock func(), err error) {
	f, err := os.OpenFile(s.path(name, lockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		locked, err := tryLock(f)
		if locked {
			return func() { f.Close() }, nil
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			f.Close()
			return nil, fmt.Errorf("cannot lock %s: %w", f.Name(), err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(lockPoll):
		}
	}
}

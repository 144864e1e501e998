package folder

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/brisk/brisk/internal/certs"
)

// maxCertSize is the most that is read of a certificate. A larger one is taken to hold a key.
const maxCertSize = 4 << 20

// A secret is a file or folder that is not served. It is known by its identity, so links and letter case don't matter.
type secret struct {
	path   string
	info   fs.FileInfo // nil while it does not exist
	parent fs.FileInfo // where its rotated copies are; nil if it has none
	isCert bool        // it is secret only while it holds a key
}

type secrets []secret

// findSecrets looks at the files anew each time, since a renewal or a rotation replaces them.
func (p *publicFS) findSecrets() (found secrets) {
	for _, path := range p.hidden {
		if path == "" {
			continue
		}
		s := secret{path: path}
		if s.info, _ = os.Stat(path); s.info == nil || !s.info.IsDir() {
			s.parent, _ = os.Stat(filepath.Dir(path))
		}
		found = append(found, s)
	}
	for _, path := range p.certs {
		if info, err := os.Stat(path); err == nil {
			found = append(found, secret{path: path, info: info, isCert: true})
		}
	}
	return found
}

// include reports whether info, which has that name in the folder parent, is secret. Either may be nil.
func (all secrets) include(parent fs.FileInfo, name string, info fs.FileInfo) bool {
	for _, s := range all {
		if os.SameFile(s.info, info) && (!s.isCert || mayHoldKey(s.path)) {
			return true
		}
		if os.SameFile(s.parent, parent) && isRotated(name, filepath.Base(s.path)) {
			return true
		}
	}
	return false
}

// rotationSuffix matches what logrotate adds to a name, such as .1, .2.gz or -20250131.
var rotationSuffix = regexp.MustCompile(`^[.-]\d`)

func isRotated(name, original string) bool {
	suffix, ok := strings.CutPrefix(name, original)
	return ok && rotationSuffix.MatchString(suffix)
}

func mayHoldKey(cert string) bool {
	f, err := os.Open(cert)
	if err != nil {
		return true
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxCertSize+1))
	return err != nil || len(data) > maxCertSize || bytes.Contains(certs.Tidy(data), []byte("PRIVATE KEY-"))
}

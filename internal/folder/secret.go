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
	parent fs.FileInfo // where its rotated and compressed copies are; nil if it has none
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
			parent, _ := os.Stat(filepath.Dir(path))
			found = append(found, secret{path: path, info: info, parent: parent, isCert: true})
		}
	}
	return found
}

// include reports whether info, which has that name in the folder parent, is secret. Either may be nil.
func (all secrets) include(parent fs.FileInfo, name string, info fs.FileInfo) bool {
	for _, s := range all {
		matches := os.SameFile(s.info, info) || os.SameFile(s.parent, parent) && isCopy(name, filepath.Base(s.path))
		if matches && (!s.isCert || mayHoldKey(s.path)) {
			return true
		}
	}
	return false
}

// copySuffix matches what logrotate or a compressor adds to a name, such as .1, .2.gz, -20250131 or .br.
var copySuffix = regexp.MustCompile(`^(?:[.-]\d|\.(?:gz|br|zst|xz|bz2)$)`)

// numberedStem matches a name that is numbered before its extension, such as access.1.log or access-20250131.log.gz.
var numberedStem = regexp.MustCompile(`^[.-]\d[\dt_.-]*(\.[^.]+)(?:\.(?:gz|br|zst|xz|bz2))?$`)

func isCopy(name, original string) bool {
	name, original = strings.ToLower(name), strings.ToLower(original)
	if suffix, ok := strings.CutPrefix(name, original); ok && copySuffix.MatchString(suffix) {
		return true
	}
	extension := filepath.Ext(original)
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(original, extension))
	if !ok {
		return false
	}
	parts := numberedStem.FindStringSubmatch(rest)
	return parts != nil && parts[1] == extension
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

// Package input reads and checks the files that a flag or a key of the config file names.
// Its errors say what to do about the file. It imports only internal/certs of this module.
package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadFile returns a file of at most limit bytes. Its error calls the file what, such as "-cert".
func ReadFile(what, name string, limit int64) (data []byte, err error) {
	f, err := os.Open(name)
	if err == nil {
		defer f.Close()
		data, err = ReadAtMost(f, limit)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s %s: %w", what, name, WithoutPath(err))
	}
	return data, nil
}

// ReadAtMost fails if r has more than limit bytes.
func ReadAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("it is over %d MB", limit>>20)
	}
	return data, err
}

// WithoutPath is for messages that name the file themselves.
func WithoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

// ReadText is ReadFile for text. It drops a byte order mark, and decodes the UTF-16 that one announces.
func ReadText(what, name string, limit int64) ([]byte, error) {
	data, err := ReadFile(what, name, limit)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return data, err
}

package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// readFile returns the file that a flag names.
func readFile(flag, name string, limit int64) (data []byte, err error) {
	f, err := os.Open(name)
	if err == nil {
		defer f.Close()
		data, err = readAtMost(f, limit)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s %s: %w", flag, name, withoutPath(err))
	}
	return data, nil
}

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("it is over %d MB", limit>>20)
	}
	return data, err
}

// withoutPath is for messages that name the file themselves.
func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

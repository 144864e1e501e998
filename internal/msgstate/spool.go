package msgstate

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"
)

// A Spool is a temporary file that holds a body.
type Spool struct {
	file     *os.File
	size     int64
	unlinked bool
	sharers  atomic.Int32 // how many bodies have it besides the first
}

// NewSpool creates an empty spool in the temporary directory.
func NewSpool() (*Spool, error) {
	file, err := os.CreateTemp("", "brisk-upload-")
	if err != nil {
		return nil, fmt.Errorf("brisk: cannot store an upload: %w", err)
	}
	// Where an open file can lose its name, not even a crash leaves it behind.
	return &Spool{file: file, unlinked: os.Remove(file.Name()) == nil}, nil
}

// Write appends to the spool.
func (s *Spool) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	s.size += int64(n)
	if err != nil {
		return n, fmt.Errorf("brisk: cannot store an upload: %w", err)
	}
	return n, nil
}

// Reader returns a new reader of all that was written.
func (s *Spool) Reader() *io.SectionReader { return io.NewSectionReader(s.file, 0, s.size) }

// share returns the spool, which is complete, for one more owner.
func (s *Spool) share() *Spool {
	s.sharers.Add(1)
	return s
}

// Remove deletes the file, when the last of its owners calls.
func (s *Spool) Remove() {
	if s.sharers.Add(-1) >= 0 {
		return
	}
	s.file.Close()
	if !s.unlinked {
		os.Remove(s.file.Name())
	}
}

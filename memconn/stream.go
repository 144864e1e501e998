package memconn

import (
	"io"
	"sync"
)

const (
	// Below either of these a write need not wait, so one goroutine can write a request and then serve it.
	freeWrites = 4
	freeBytes  = 64 << 10

	maxBuffered = 4 << 20
)

// A stream is one direction of a pipe.
type stream struct {
	mu               sync.Mutex
	readers, writers waiters

	queue    ring
	consumed int64             // bytes read so far
	ends     [freeWrites]int64 // where the latest writes ended, oldest first
	writing  bool              // a write is waiting half done; no other may cut in
	closed   bool
}

func (s *stream) init() {
	s.readers.cond.L = &s.mu
	s.writers.cond.L = &s.mu
}

func (s *stream) read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		switch {
		case s.closed && s.queue.size == 0:
			return 0, io.EOF
		case s.readers.expired():
			return 0, ErrTimeout
		case s.queue.size > 0 || len(p) == 0:
			n := s.queue.take(p)
			s.consumed += int64(n)
			s.writers.wake()
			return n, nil
		}
		s.readers.wait()
	}
}

func (s *stream) write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		if err := s.writeError(); err != nil || len(p) == 0 {
			return 0, err
		}
		if !s.writing && (s.queue.size < freeBytes || s.ends[0] <= s.consumed) {
			break
		}
		s.writers.wait()
	}
	n, err := s.enqueue(p)
	copy(s.ends[:], s.ends[1:])
	s.ends[freeWrites-1] = s.consumed + int64(s.queue.size)
	return n, err
}

// enqueue adds all of p, in parts if it doesn't fit at once.
func (s *stream) enqueue(p []byte) (n int, err error) {
	s.writing = true
	for err == nil {
		part := p[n:min(len(p), n+maxBuffered-s.queue.size)]
		s.queue.add(part)
		s.readers.wake()
		n += len(part)
		if n == len(p) {
			break
		}
		s.writers.wait()
		err = s.writeError()
	}
	s.writing = false
	s.writers.wake()
	return n, err
}

func (s *stream) writeError() error {
	if s.closed {
		return ErrConnectionClosed
	}
	if s.writers.expired() {
		return ErrTimeout
	}
	return nil
}

func (s *stream) closeAndUnlock() {
	s.closed = true
	s.readers.release()
	s.writers.release()
	s.mu.Unlock()
}

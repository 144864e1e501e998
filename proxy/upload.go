package proxy

import (
	"io"
	"sync"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// An upload is the peer's streamed body, as the client reads it on a goroutine of its own.
// It has no Close: the stream stays the Server's.
type upload struct {
	source   io.Reader
	waiting  *stopwatch    // stopped during a Read, because then the delay is the peer's
	trailers fields.Header // only the reading goroutine uses it

	mu     sync.Mutex     // guards what follows; only the budget's lock is taken under it
	header *fields.Header // the peer's, where its trailers attach; nil once the request has ended
	err    error
	memory exchange.Account // for the copy that the client keeps to send the request again
}

func (u *upload) Read(p []byte) (int, error) {
	u.waiting.stop()
	n, err := u.source.Read(p)
	u.waiting.start()
	if err == nil {
		return n, nil
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case u.header == nil:
		return 0, exchange.ErrResponseEnded
	case err == io.EOF:
		u.trailers.CopyTrailers(u.header)
	default:
		u.err = err
	}
	return n, err
}

// Trailers implements msgstate.TrailerSource.
func (u *upload) Trailers() *fields.Header { return &u.trailers }

// Keep implements msgstate.Budgeted.
func (u *upload) Keep(n int) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.memory.Release()
	return n == 0 || u.header != nil && u.memory.Charge(mem.Capacity(n))
}

// failure returns why the peer's body could not be read, or nil.
func (u *upload) failure() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.err
}

func (u *upload) end() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.header = nil
	u.memory.Release()
}

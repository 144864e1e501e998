package nethttp

import (
	"io"
	"net/http"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/wire/fields"
)

// maxDiscarded is the most of an unwanted body that is read to keep an HTTP/1 connection open.
const maxDiscarded = 256 << 10

// A body is the Body of a request that has one. Its methods may be called from any goroutine, at any time.
type body struct {
	call    *call
	source  io.Reader
	head    *fields.RequestHeader // gets the trailers; usable until the call has ended
	expects bool                  // the peer asked for 100 Continue
	last    bool                  // it asked for the connection to be closed

	owesContinue atomic.Bool // cleared under call.writing
	closed       atomic.Bool
	whole        atomic.Bool    // it has been read to its end
	clippedBy    atomic.Uintptr // see exceedsLimit

	mu   sync.Mutex // held during a read; guards left
	left int64      // negative if that is unknown
}

func newBody(c *call, x *exchange.Exchange) *body {
	h := x.RequestHead()
	b := &body{call: c, source: x.Request.BodyStream(), head: h, last: h.Close, left: int64(h.Length)}
	if b.expects = h.ExpectsContinue(); b.expects {
		b.owesContinue.Store(true)
	}
	return b
}

func (b *body) Read(p []byte) (int, error) {
	if b.owesContinue.Load() && !b.closed.Load() {
		b.sendContinue()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed.Load() {
		return 0, http.ErrBodyReadAfterClose
	}
	n, err := b.read(p)
	if !b.call.multiplexed {
		var caller [1]uintptr
		if n == len(p) && len(p) < cap(p) {
			runtime.Callers(2, caller[:])
		}
		b.clippedBy.Store(caller[0])
	}
	if err != nil && err != io.EOF && b.closed.Load() {
		err = http.ErrBodyReadAfterClose
	}
	return n, err
}

func (b *body) sendContinue() {
	c := b.call
	c.writing.Lock()
	defer c.writing.Unlock()
	if b.owesContinue.Swap(false) && c.out != nil && !c.hijacked {
		_ = c.runner.X.SendInterim(&fields.ResponseHeader{Status: http.StatusContinue}) // the read fails too
	}
}

// read needs b.mu.
func (b *body) read(p []byte) (int, error) {
	if b.whole.Load() {
		return 0, io.EOF
	}
	c := b.call
	n, err := b.source.Read(p)
	if b.left > 0 {
		b.left -= int64(n)
	}
	switch {
	case b.left == 0 && !c.multiplexed: // no trailers can follow
		b.whole.Store(true)
		return n, io.EOF
	case err == io.EOF:
		b.whole.Store(true)
		b.takeTrailers()
	case err == exchange.ErrUploadEnded:
		err = http.ErrBodyReadAfterClose
	case err != nil && !c.multiplexed:
		c.cancellable().cancel()
	}
	return n, err
}

// takeTrailers copies them to the request. Over HTTP/2 net/http takes only those that were announced.
func (b *body) takeTrailers() {
	c := b.call
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return
	}
	for _, f := range b.head.Trailers.All {
		name := http.CanonicalHeaderKey(string(f.Name))
		if _, announced := c.request.Trailer[name]; c.multiplexed && !announced {
			continue
		}
		if c.request.Trailer == nil {
			c.request.Trailer = http.Header{}
		}
		c.request.Trailer.Add(name, string(f.Value))
	}
}

// Close interrupts a stream's read. Over HTTP/1 it reads a short rest of the body, to save the connection.
func (b *body) Close() error {
	c := b.call
	if c.multiplexed {
		c.mu.Lock()
		defer c.mu.Unlock()
		if b.closed.Swap(true) || c.ended || b.whole.Load() {
			return nil
		}
		return c.runner.X.SetReadDeadline(exchange.LongAgo)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed.Swap(true) || b.owesContinue.Load() || b.left > maxDiscarded || b.left > 0 && b.last {
		return nil
	}
	return b.discard()
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// discard reads on until the end or maxDiscarded. It needs b.mu.
func (b *body) discard() error {
	if b.whole.Load() {
		return nil
	}
	if _, err := io.CopyN(io.Discard, readerFunc(b.read), maxDiscarded+1); err != io.EOF {
		return err
	}
	return nil
}

// settle reads the rest of a short body before an HTTP/1 response begins, because many clients
// read nothing until they have sent it all. It reports whether the connection can go on.
func (b *body) settle() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed.Load() || b.left >= maxDiscarded {
		return b.whole.Load()
	}
	if b.discard() != nil || !b.whole.Load() {
		return false
	}
	b.closed.Store(true)
	return true
}

// awaitPatiently lifts the default timeout from the rest of the body. Once the response has begun
// the request is a stream in both directions, as in gRPC, and its peer may well have nothing to say.
func (b *body) awaitPatiently() {
	c := b.call
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, isDefault := c.runner.Reads.Deadline(); isDefault && !c.ended && !b.whole.Load() {
		_ = c.runner.X.SetReadDeadline(time.Time{}) // fails only after the request
	}
}

var maxBytesReaderType = reflect.TypeOf(http.MaxBytesReader(nil, nil, 0))

// exceedsLimit reports whether an http.MaxBytesReader has found the body too large, which ends the connection.
// It tells only net/http's own writer, through an unexported method. But its last read then fills a buffer that it has
// clipped, and it repeats its error to an empty read. Unless it is the request's Body, the status must stand in for that.
func (b *body) exceedsLimit(status int) bool {
	caller := b.clippedBy.Load()
	if caller == 0 {
		return false
	}
	if limited := b.call.request.Body; reflect.TypeOf(limited) == maxBytesReaderType {
		_, err := limited.Read(nil)
		_, exceeded := err.(*http.MaxBytesError)
		return exceeded
	}
	return status >= http.StatusBadRequest && strings.Contains(runtime.FuncForPC(caller-1).Name(), maxBytesReaderType.Elem().Name())
}

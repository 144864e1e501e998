package msgstate

import (
	"io"

	"github.com/brisk/brisk/internal/mem"
)

// Load brings a stream or a spool into memory. After a failure the body is a stream
// that fails in the same way, so that what was read can never pass for the whole.
func (b *Body) Load() error {
	if b.InMemory() {
		return nil
	}
	if b.lent {
		b.replaceBuffer(nil) // the stream may be reading from it
	}
	b.Buffer, b.Raw, b.present = b.Buffer[:0], nil, true
	if b.Spool != nil {
		b.grow(int(b.Spool.size))
	}
	err := b.WriteContent((*bufferWriter)(b))
	b.removeSpool()
	if err != nil {
		b.fail(err)
	}
	return err
}

// MaxShortBody is the largest streamed request body that stays with its request when that is sent on.
const MaxShortBody = 8 << 10

// A ShortBody is the stream of a request that was received.
type ShortBody interface {
	// IsShort reports whether the stream is unread, and declared to be at most MaxShortBody bytes.
	IsShort() bool
}

// LoadShort loads a ShortBody that is short, so that a proxy can send it again after a redirect.
func (b *Body) LoadShort() {
	if stream, ok := b.Stream.(ShortBody); ok && stream.IsShort() {
		_ = b.Load() // sending reports the failure
	}
}

// fail replaces the body with a stream that only gives err.
func (b *Body) fail(err error) {
	_ = b.CloseStream(err) // err says more
	b.Clear()
	b.Stream = failure{err}
}

type failure struct{ err error }

func (f failure) Read([]byte) (int, error) { return 0, f.err }

// Failed reports whether Stream only stands for a body that could not be loaded.
func (b *Body) Failed() bool {
	_, failed := b.Stream.(failure)
	return failed
}

// WriteContent writes the body, without framing, to w. That uses up a stream.
func (b *Body) WriteContent(w io.Writer) (err error) {
	switch {
	case b.Stream != nil:
		err = copyStream(w, b.Stream)
		if !b.Failed() {
			_ = b.CloseStream(err) // the content is whole, or err says why not
		}
	case b.Spool != nil:
		err = copyByReading(w, b.Spool.Reader())
	default:
		_, err = w.Write(b.Bytes())
	}
	return err
}

// A bufferWriter adds to the buffer of a body, whatever form that is in.
type bufferWriter Body

func (w *bufferWriter) Write(p []byte) (int, error) {
	(*Body)(w).add(mem.String(p))
	return len(p), nil
}

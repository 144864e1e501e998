package msgstate

import (
	"bufio"
	"io"

	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

// A BodyReader reads one HTTP/1 body, and takes from its source not a byte more.
// A body that is cut short is io.ErrUnexpectedEOF. Every error is final.
type BodyReader struct {
	source     *bufio.Reader
	decoder    http1.BodyDecoder
	untilClose bool
	err        error
}

// Start prepares for a body of the given length, as in fields.Header. Trailers, of up to MaxRequestHead bytes, go to h.
func (r *BodyReader) Start(source *bufio.Reader, h *fields.Header, length int) {
	r.source, r.untilClose, r.err = source, length == fields.UntilClose, nil
	r.decoder.Start(h, length, MaxRequestHead)
}

// Done reports whether the whole message has been taken from the source.
func (r *BodyReader) Done() bool { return r.decoder.Done() }

// Stop makes every later Read fail with err, and touch neither the source nor the header.
func (r *BodyReader) Stop(err error) { r.err = err }

// Read returns io.EOF together with the last bytes, if it can tell without waiting.
func (r *BodyReader) Read(p []byte) (n int, err error) {
	for r.err == nil && !r.Done() && n < len(p) && (n == 0 || r.source.Buffered() > 0) {
		n += r.step(p[n:], n == 0)
	}
	if r.err == nil && r.Done() {
		r.err = io.EOF
	}
	return n, r.err
}

// SkipBuffered passes over what the source holds of the body, and never waits for more.
func (r *BodyReader) SkipBuffered() {
	for r.err == nil && !r.Done() && r.source.Buffered() > 0 {
		in, _ := r.source.Peek(r.source.Buffered())
		_, consumed, err := r.decoder.Next(in, len(in))
		r.source.Discard(consumed)
		r.err = err
	}
}

// step reads from the source at most once, and only if it may wait.
func (r *BodyReader) step(p []byte, mayWait bool) int {
	if ahead := r.decoder.Ahead(); ahead > 0 {
		n, err := r.source.Read(p[:min(len(p), ahead)])
		r.decoder.Skip(n)
		r.note(err)
		return n
	}
	if mayWait {
		if _, err := r.source.Peek(1); err != nil {
			r.note(err)
			return 0
		}
	}
	in, _ := r.source.Peek(r.source.Buffered())
	data, consumed, err := r.decoder.Next(in, len(p))
	n := copy(p, data)
	r.source.Discard(consumed)
	r.err = err
	return n
}

func (r *BodyReader) note(err error) {
	if err == io.EOF {
		err = r.decoder.End()
	}
	r.err = err
}

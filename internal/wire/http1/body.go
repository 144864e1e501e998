package http1

import (
	"io"
	"math"

	"github.com/brisk/brisk/internal/wire/fields"
)

// A BodyDecoder separates the bytes of a body from their framing. It takes its input in pieces
// of any size, and consumes nothing past the end of the message.
type BodyDecoder struct {
	header     *fields.Header // receives the trailers
	left       int            // body bytes before the next framing
	untilClose bool
	chunks     chunkReader
}

// Start prepares for the body of h, with a trailer section of at most trailerLimit bytes.
// The length is h.Length, unless the context of the message rules out a body.
func (d *BodyDecoder) Start(h *fields.Header, length, trailerLimit int) {
	*d = BodyDecoder{header: h, left: length}
	switch length {
	case fields.Chunked:
		d.left, d.chunks = 0, chunkReader{state: sizeStart, trailerLimit: trailerLimit}
	case fields.UntilClose:
		d.left, d.untilClose = math.MaxInt, true
	}
}

// Done reports whether the message has ended.
func (d *BodyDecoder) Done() bool { return d.left == 0 && d.chunks.state == finished }

// Ahead returns how many of the next bytes are known to be body. The caller may read up to that
// many straight to where it wants them, and then tells Skip.
func (d *BodyDecoder) Ahead() int { return d.left }

// Skip notes that n bytes of those Ahead were consumed.
func (d *BodyDecoder) Skip(n int) { d.left -= n }

// Next consumes framing from the start of in, and then at most limit body bytes, which it returns.
// Unless the message is done, it consumes something of any input but an empty one or when limit is zero.
func (d *BodyDecoder) Next(in []byte, limit int) (data []byte, consumed int, err error) {
	if d.left == 0 && d.chunks.state != finished {
		if consumed, d.left, err = d.chunks.read(in, d.header); err != nil {
			return nil, consumed, err
		}
	}
	n := min(d.left, len(in)-consumed, limit)
	d.left -= n
	return in[consumed : consumed+n], consumed + n, nil
}

// End notes that the input has ended, and returns io.ErrUnexpectedEOF if that cuts the message short.
func (d *BodyDecoder) End() error {
	if d.untilClose {
		d.left = 0
	}
	if !d.Done() {
		return io.ErrUnexpectedEOF
	}
	return nil
}

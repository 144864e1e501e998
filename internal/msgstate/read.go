package msgstate

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

// The usual limits on the size of a head.
const (
	MaxRequestHead  = 64 << 10
	MaxResponseHead = 256 << 10
)

// MaxInterim is how many 1xx responses may come before a final one.
const MaxInterim = 100

// ErrTooManyInterim is the error for more than that.
var ErrTooManyInterim = fmt.Errorf("brisk: more than %d informational responses", MaxInterim)

var errCutShort = fmt.Errorf("%w: %w", errs.NeedMore, io.ErrUnexpectedEOF)

// ReadRequestHead is ReadResponseHead for a request.
func ReadRequestHead(h *fields.RequestHeader, r *bufio.Reader, limit int) error {
	h.Clear()
	p := http1.Parser{Lenient: true}
	err := readSection(r, func(in []byte) (int, error) { return p.Request(h, in, limit) })
	if err != nil {
		h.Clear()
	} else if h.Verbatim {
		h.Fields.RemoveFunc(func(f *fields.Field) bool {
			if fields.VerbatimKinds.Has(f.Kind) {
				f.Kind = fields.Other
			}
			return false
		})
	}
	return err
}

// ReadResponseHead replaces h with the next head in r, and consumes not a byte more. The head may be
// larger than r's buffer, up to limit bytes. After an error h is clear.
//
// If r fails before the first byte, the error is io.EOF or else an errs.NothingReadError. An end
// inside the head is an io.ErrUnexpectedEOF, wrapped. Other errors of r and the parser come as they are.
func ReadResponseHead(h *fields.ResponseHeader, r *bufio.Reader, limit int) error {
	h.Clear()
	p := http1.Parser{Lenient: true}
	err := readSection(r, func(in []byte) (int, error) { return p.Response(h, in, limit) })
	if err != nil {
		h.Clear()
	}
	return err
}

// ReadTrailers adds the trailer section that is next in r to h.Trailers. Its errors are those of ReadResponseHead.
func ReadTrailers(h *fields.Header, r *bufio.Reader, limit int) error {
	var p http1.Parser
	return readSection(r, func(in []byte) (int, error) { return p.Trailers(h, in, limit) })
}

// readSection gives parse ever more of r until it returns a size, and consumes that much.
func readSection(r *bufio.Reader, parse func(in []byte) (int, error)) error {
	var spilled []byte // what was taken out of r's buffer to make room
	defer func() { mem.Put(spilled) }()
	for seen := 0; ; {
		if buffered, err := r.Peek(seen + 1); err != nil {
			return readError(err, len(bytes.Trim(spilled, "\r\n"))+len(bytes.Trim(buffered, "\r\n")) > 0)
		}
		buffered, _ := r.Peek(r.Buffered())
		in, consumed := buffered, len(spilled)
		if consumed > 0 {
			spilled = append(mem.Grow(spilled, len(buffered)), buffered...)
			in = spilled
		}
		n, err := parse(in)
		if err != nil {
			return err
		}
		if n > 0 {
			_, err = r.Discard(n - consumed)
			return err
		}
		seen = len(buffered)
		if consumed == 0 && seen == r.Size() {
			spilled = append(mem.Get(2*seen), buffered...)
		}
		if len(spilled) > 0 {
			_, _ = r.Discard(seen) // cannot fail: the bytes are buffered
			seen = 0
		}
	}
}

func readError(err error, started bool) error {
	switch ended := errors.Is(err, io.EOF); {
	case started && ended:
		return errCutShort
	case started || ended:
		return err
	}
	return errs.NewNothingRead(err)
}

package http1

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

const (
	// Each chunk may have freeFraming bytes of framing, and one more for each byte of its data.
	// A body may have maxExcessFraming beyond that, so that a small body cannot take endless input.
	freeFraming      = 32
	maxExcessFraming = 16 << 10
)

// chunkState is the place in the grammar of RFC 9112, 7.1, named for what comes next.
type chunkState uint8

const (
	finished chunkState = iota
	sizeStart
	sizeDigits
	sizeSpace
	extension
	quoted
	escaped
	sizeLF
	dataCR
	dataLF
	trailerSection
)

// A chunkReader reads all of a chunked body but the chunks' data.
type chunkReader struct {
	state        chunkState
	size         int
	excess       int
	trailer      []byte
	trailerLimit int
}

// read consumes framing until data, the end of the message or the end of in. It returns the size of the data.
func (r *chunkReader) read(in []byte, h *fields.Header) (consumed, size int, err error) {
	for i, c := range in {
		if r.state == trailerSection {
			n, err := r.readTrailer(in[i:], h)
			return i + n, 0, err
		}
		r.excess++
		if r.excess > maxExcessFraming {
			return i, 0, brokenChunk("too much chunk framing")
		}
		if !r.step(c) {
			return i, 0, brokenChunk("invalid chunk framing at " + strconv.Quote(string(in[i:i+1])))
		}
		if r.state == dataCR {
			size, r.size = r.size, 0
			r.excess = max(0, r.excess-freeFraming-min(size, maxExcessFraming))
			return i + 1, size, nil
		}
	}
	return len(in), 0, nil
}

func brokenChunk(reason string) error { return errs.NewBrokenChunk(errors.New("brisk: " + reason)) }

// step takes one byte of framing, and reports whether the grammar allows it.
func (r *chunkReader) step(c byte) bool {
	switch r.state {
	case sizeStart, sizeDigits:
		if digit := int(bytesconv.HexValue(c)); digit < 16 {
			fits := r.size <= math.MaxInt>>4
			r.state, r.size = sizeDigits, r.size<<4|digit
			return fits
		}
		return r.state == sizeDigits && r.afterSize(c)
	case sizeSpace:
		return r.afterSize(c)
	case extension:
		return r.move(c == '\r', sizeLF) || r.move(c == '"', quoted) ||
			fields.Token[c] || fields.IsSpace(c) || c == ';' || c == '='
	case quoted:
		return r.move(c == '"', extension) || r.move(c == '\\', escaped) || isText(c)
	case escaped:
		return r.move(isText(c), quoted)
	case sizeLF:
		return r.move(c == '\n' && r.size > 0, dataCR) || r.move(c == '\n', trailerSection)
	case dataCR:
		return r.move(c == '\r', dataLF)
	default:
		return r.move(c == '\n', sizeStart)
	}
}

func (r *chunkReader) afterSize(c byte) bool {
	return r.move(c == '\r', sizeLF) || r.move(c == ';', extension) || r.move(fields.IsSpace(c), sizeSpace)
}

func (r *chunkReader) move(when bool, to chunkState) bool {
	if when {
		r.state = to
	}
	return when
}

func isText(c byte) bool { return c == '\t' || c >= ' ' && c != 0x7f }

// readTrailer consumes at most one line of the trailer section, and parses the section once it is whole.
func (r *chunkReader) readTrailer(in []byte, h *fields.Header) (int, error) {
	if i := bytes.IndexByte(in, '\n'); i >= 0 {
		in = in[:i+1]
	}
	if len(r.trailer) == 0 && string(in) == "\r\n" {
		r.state = finished
		return len(in), nil
	}
	if len(r.trailer)+len(in) > r.trailerLimit {
		return 0, errs.HeaderTooLarge(r.trailerLimit)
	}
	r.trailer = append(r.trailer, in...)
	if in[len(in)-1] != '\n' {
		return len(in), nil
	}
	before, crlf := bytes.CutSuffix(r.trailer, []byte("\r\n"))
	if !crlf {
		return 0, brokenChunk("trailer line ends in a bare LF")
	}
	if len(before) > 0 && before[len(before)-1] != '\n' {
		return len(in), nil
	}
	if _, err := ParseTrailers(h, r.trailer); err != nil {
		return 0, err
	}
	r.state, r.trailer = finished, nil
	return len(in), nil
}

// ParseTrailers adds a trailer section to h.Trailers. It returns the size of the section, or zero if it is not whole.
// Fields that route or describe a message are dropped: they come too late to count (RFC 9110, 6.5.1).
// Those that frame it are an error.
func ParseTrailers(h *fields.Header, in []byte) (int, error) {
	s := scanner{in: in, own: h.Arena.Room(len(in))}
	if err := s.trailers(h); err == errIncomplete {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return s.pos, nil
}

func (s *scanner) trailers(h *fields.Header) error {
	var found fields.List
	if err := s.fields(&found); err != nil {
		return err
	}
	s.keep(&h.Arena)
	for _, f := range found.All {
		if kind := fields.KindOf(mem.String(f.Name)); kind == fields.ContentLength || kind == fields.TransferEncoding {
			return violation(errs.BadTrailer, f.Name)
		}
		if fields.MayTrail(mem.String(f.Name)) {
			h.Trailers.Append(fields.Other, f.Name, f.Value)
		}
	}
	return nil
}

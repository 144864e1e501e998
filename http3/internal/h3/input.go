package h3

import (
	"io"

	"github.com/brisk/brisk/internal/mem"
)

// readSize is the room for the first read of a stream, which holds most requests whole.
const readSize = 2 << 10

var errCutFrame = &connError{codeFrame, "the stream ends inside a frame"} // 7.1

// An input reads the frames of one stream. A call that fails with a timeout may be made again.
type input struct {
	source io.Reader
	buffer []byte // from package mem
	taken  int
	ended  bool // nothing follows buffer

	kind uint64 // of the current frame
	left uint64 // of its payload
	open bool   // it has been found, and its payload is not consumed

	// mayGrow, if set, is asked before the buffer grows by so many bytes beyond readSize.
	mayGrow func(n int) error
}

// reset makes the input that of another stream.
func (in *input) reset(source io.Reader) {
	if cap(in.buffer) > readSize {
		mem.Put(in.buffer)
		in.buffer = nil
	}
	*in = input{source: source, buffer: in.buffer[:0], mayGrow: in.mayGrow}
}

func (in *input) buffered() []byte { return in.buffer[in.taken:] }

// atEnd reports whether the stream is known to have nothing more.
func (in *input) atEnd() bool { return in.ended && !in.open && in.taken == len(in.buffer) }

// fill waits for more bytes, or for the end. The caller needs more, so it fails if the end has come.
func (in *input) fill() error {
	if in.ended {
		return errCutFrame
	}
	in.buffer, in.taken = in.buffer[:copy(in.buffer, in.buffered())], 0
	if have := len(in.buffer); have == cap(in.buffer) {
		if have > 0 && in.mayGrow != nil {
			if err := in.mayGrow(have); err != nil {
				return err
			}
		}
		in.buffer = mem.Grow(in.buffer, max(have, readSize))
	}
	n, err := in.read(in.buffer[len(in.buffer):cap(in.buffer)])
	in.buffer = in.buffer[:len(in.buffer)+n]
	return err
}

// read returns an error only if it has no bytes, and none for the end.
func (in *input) read(p []byte) (int, error) {
	n, err := in.source.Read(p)
	if in.ended = err == io.EOF; in.ended || n > 0 {
		err = nil
	}
	return n, err
}

// next finds a frame of a known type, unless one is open. It returns io.EOF if the stream ends between frames.
func (in *input) next() error {
	for !in.open || !isKnownFrame(in.kind) {
		if in.atEnd() {
			return io.EOF
		}
		progressed := false
		if in.open {
			in.consume(int(min(in.left, uint64(len(in.buffered())))))
			progressed = !in.open
		} else if kind, size, n := parseFrameHeader(in.buffered()); n > 0 {
			in.kind, in.left, in.open, in.taken, progressed = kind, size, true, in.taken+n, true
		}
		if !progressed {
			if err := in.fill(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *input) consume(n int) {
	in.taken, in.left = in.taken+n, in.left-uint64(n)
	in.open = in.left > 0
}

// payload returns all of the open frame, whose size the caller has checked. It is valid until the next call.
func (in *input) payload() ([]byte, error) {
	for uint64(len(in.buffered())) < in.left {
		if err := in.fill(); err != nil {
			return nil, err
		}
	}
	whole := in.buffered()[:in.left]
	in.consume(len(whole))
	return whole, nil
}

// readPayload reads a part of the open frame. It may return neither bytes nor an error.
func (in *input) readPayload(p []byte) (n int, err error) {
	switch p = p[:min(uint64(len(p)), in.left)]; {
	case len(p) == 0 || len(in.buffered()) > 0:
		n = copy(p, in.buffered())
		in.consume(n)
	case len(p) < readSize || in.ended: // a read into the buffer also finds what follows
		err = in.fill()
	default:
		n, err = in.read(p)
		in.left -= uint64(n)
		in.open = in.left > 0
	}
	return n, err
}

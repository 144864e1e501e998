package codec

import (
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	brotli "github.com/molecule-man/go-brrr"

	"github.com/brisk/brisk/internal/mem"
)

const (
	// zstdEncoderWindow is well inside the 8 MB that every HTTP peer must accept (RFC 9659).
	zstdEncoderWindow = 2 << 20
	// From this level up, a brotli encoder that is reset keeps worker goroutines, so each is used once.
	brotliWorkerLevel = 10
)

type encoder interface {
	io.WriteCloser
	Flush() error
	Reset(io.Writer)
}

// A Writer compresses into another writer. It serves one goroutine at a time.
type Writer struct {
	enc  encoder
	out  sink
	home *sync.Pool // nil if the encoder is used once

	hasChannel bool // a zstd encoder makes one in its first EncodeAll
}

var writers [Count][maxLevels]sync.Pool

// NewWriter returns a pooled Writer to dst, which must be ended by one call of Close or Abort.
// c must not be Identity.
func (c Coding) NewWriter(dst io.Writer, level int) *Writer {
	w := c.acquireWriter(level)
	w.out.dst = dst
	w.start(0)
	return w
}

// Append appends the compressed form of src to dst. For Identity that is src itself.
func (c Coding) Append(dst, src []byte, level int) []byte {
	if c == Identity {
		return append(dst, src...)
	}
	w := c.acquireWriter(level)
	if enc, ok := w.enc.(*zstd.Encoder); ok {
		if !w.hasChannel && mem.InBubble() {
			w.home = nil
		}
		dst, w.hasChannel = enc.EncodeAll(src, dst), true
	} else {
		w.out.buf = dst
		w.start(len(src))
		_, _ = w.enc.Write(src) // an encoder fails only when its sink does, and a sink never does
		_ = w.enc.Close()
		dst = w.out.buf
	}
	w.release()
	return dst
}

// Write compresses p. Some of the output may wait for Flush or Close.
func (w *Writer) Write(p []byte) (int, error) {
	if w.out.err != nil {
		return 0, w.out.err
	}
	_, err := w.enc.Write(p)
	if err = w.out.cause(err); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Flush writes out enough for a reader to decode all that was written so far.
func (w *Writer) Flush() error { return w.out.cause(w.enc.Flush()) }

// Close ends the compressed stream and gives up w. It leaves the destination open.
func (w *Writer) Close() error {
	err := w.out.cause(w.enc.Close())
	w.release()
	return err
}

// Abort gives up w without writing more, so that a reader sees a stream that was cut short.
func (w *Writer) Abort() {
	w.out.err = io.ErrClosedPipe
	_ = w.Close()
}

func (c Coding) acquireWriter(level int) *Writer {
	level = c.validLevel(level)
	pool := &writers[c][level-levels[c].lowest]
	if w, ok := pool.Get().(*Writer); ok {
		return w
	}
	w := &Writer{home: pool}
	if c == Brotli && level >= brotliWorkerLevel {
		w.home = nil
	}
	var err error
	if w.enc, err = c.newEncoder(&w.out, level); err != nil {
		panic(err) // the level is valid, so this is Identity: a fault of the caller
	}
	return w
}

func (c Coding) newEncoder(dst io.Writer, level int) (encoder, error) {
	switch c {
	case Gzip:
		return gzip.NewWriterLevel(dst, level)
	case Deflate:
		return zlib.NewWriterLevel(dst, level)
	case Brotli:
		return brotli.NewWriter(dst, level)
	case Zstd:
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.EncoderLevel(level)), zstd.WithZeroFrames(true),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstdEncoderWindow))
	default:
		return nil, errIdentity
	}
}

// start begins a stream of size bytes, or of unknown size for 0.
func (w *Writer) start(size int) {
	if w.home == nil {
		return
	}
	if enc, ok := w.enc.(*brotli.Writer); ok {
		enc.ResetWithSizeHint(&w.out, uint(size))
		return
	}
	w.enc.Reset(&w.out)
}

func (w *Writer) release() {
	w.out = sink{}
	if w.home != nil {
		w.home.Put(w)
	}
}

// A sink takes an encoder's output to dst, or to buf if dst is nil. It keeps an error from
// the encoder, which then always ends in good order and is fit to be used again.
type sink struct {
	dst io.Writer
	buf []byte
	err error
}

func (s *sink) Write(p []byte) (int, error) {
	switch {
	case s.err != nil:
	case s.dst == nil:
		s.buf = append(s.buf, p...)
	default:
		var n int
		if n, s.err = s.dst.Write(p); s.err == nil && n < len(p) {
			s.err = io.ErrShortWrite
		}
	}
	return len(p), nil
}

// cause returns the destination's error, or else the encoder's.
func (s *sink) cause(err error) error {
	if s.err != nil {
		return s.err
	}
	return err
}

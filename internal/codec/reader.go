package codec

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	brotli "github.com/molecule-man/go-brrr"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
)

const (
	// DefaultLimit is the most that is decompressed for a caller who names no limit.
	DefaultLimit = 256 << 20

	// zstdHTTPWindow is the largest window that HTTP allows (RFC 9659), and that of a pooled decoder.
	zstdHTTPWindow = 8 << 20
)

// A Reader decompresses another reader. It serves one goroutine at a time.
type Reader struct {
	coding Coding
	dec    io.Reader // made on first use, because making one may read
	window int       // of a zstd decoder
	bound  bool      // to a synctest bubble, by that decoder's channel

	src      source
	buffered *bufio.Reader // over src, for the decoders that read bytewise
	memory   bytes.Reader  // the source when it is a slice

	started bool
	room    int64 // how much more may be returned
	err     error
}

// A source lets a pooled decoder forget the caller's reader.
type source struct{ io.Reader }

var readers [Count]sync.Pool

// NewReader returns a pooled Reader of src, which must be ended by one call of Close. It reads nothing yet.
// Output beyond a positive limit, or a zstd window over 8 MB, is errs.BodyTooLarge.
func (c Coding) NewReader(src io.Reader, limit int) *Reader {
	r, ok := readers[c].Get().(*Reader)
	if !ok {
		r = &Reader{coding: c, window: zstdHTTPWindow}
	}
	r.reset(src, limit)
	return r
}

func (r *Reader) reset(src io.Reader, limit int) {
	r.src.Reader, r.started, r.err = src, false, nil
	r.room = math.MaxInt64 - 1
	if limit > 0 {
		r.room = min(r.room, int64(limit))
	}
}

// Read returns decompressed bytes. An empty gzip or zstd source reads as empty.
func (r *Reader) Read(p []byte) (int, error) {
	if !r.started {
		r.started = true
		r.err = r.start(r.input())
	}
	if r.err != nil {
		return 0, r.err
	}
	n, err := r.dec.Read(p[:min(int64(len(p)), r.room+1)])
	r.room -= int64(n)
	if r.room < 0 {
		n, err = n-1, errs.BodyTooLarge
	} else if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = errs.BodyTooLarge
	}
	r.err = err
	return n, err
}

// Close gives up r. It leaves the source open and never fails.
func (r *Reader) Close() error {
	r.src.Reader = nil
	r.memory.Reset(nil)
	r.started, r.err = true, io.ErrClosedPipe
	if r.window == zstdHTTPWindow && !r.bound {
		readers[r.coding].Put(r)
	}
	return nil
}

func (r *Reader) input() io.Reader {
	if r.coding != Gzip && r.coding != Deflate {
		return &r.src
	}
	if r.buffered == nil {
		r.buffered = bufio.NewReader(nil)
	}
	r.buffered.Reset(&r.src)
	return r.buffered
}

// start points the decoder at in, making one if need be.
func (r *Reader) start(in io.Reader) error {
	switch dec := r.dec.(type) {
	case *gzip.Reader:
		return dec.Reset(in)
	case *zstd.Decoder:
		return dec.Reset(in)
	case zlib.Resetter:
		return dec.Reset(in, nil)
	case *brotli.Reader:
		dec.Reset(in)
		return nil
	}
	dec, err := r.newDecoder(in)
	if err == nil {
		r.dec = dec
	}
	return err
}

func (r *Reader) newDecoder(in io.Reader) (io.Reader, error) {
	switch r.coding {
	case Gzip:
		return gzip.NewReader(in)
	case Deflate:
		return zlib.NewReader(in)
	case Brotli:
		return brotli.NewReader(in), nil
	case Zstd:
		r.bound = mem.InBubble()
		// A concurrency of one makes the decoder work on the caller's goroutine.
		return zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(r.window)))
	default:
		return in, nil
	}
}

package codec

import (
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/brisk/brisk/internal/mem"
)

const (
	minGrowth = 512
	copySize  = 32 << 10
)

// AppendDecoded appends the decompressed form of src to dst; after an error, as much as came before it.
// More than a positive limit of output is errs.BodyTooLarge. So is a zstd window over 512 MB,
// or over the limit rounded up to a multiple of 8 MB.
func (c Coding) AppendDecoded(dst, src []byte, limit int) ([]byte, error) {
	r, err := c.open(src, limit)
	if err != nil {
		return dst, err
	}
	defer r.Close()
	for err == nil {
		if len(dst) == cap(dst) {
			dst = slices.Grow(dst, int(min(int64(max(len(dst), 2*len(src), minGrowth)), r.room+1)))
		}
		var n int
		n, err = r.Read(dst[len(dst):cap(dst)])
		dst = dst[:len(dst)+n]
		if err == io.EOF {
			return dst, nil
		}
	}
	return dst, err
}

// WriteDecoded is AppendDecoded to a writer. It returns the number of bytes written.
func (c Coding) WriteDecoded(w io.Writer, src []byte, limit int) (int, error) {
	r, err := c.open(src, limit)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	buf := mem.Get(copySize)
	defer mem.Put(buf)
	n, err := io.CopyBuffer(w, r, buf[:copySize])
	return int(n), err
}

// open returns a started Reader of src.
func (c Coding) open(src []byte, limit int) (*Reader, error) {
	var r *Reader
	if c == Zstd && needsWideWindow(src) {
		r = &Reader{coding: c, window: zstdWindow(limit)}
		r.reset(nil, limit)
	} else {
		r = c.NewReader(nil, limit)
	}
	r.memory.Reset(src)
	r.started = true
	if err := r.start(&r.memory); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func zstdWindow(limit int) int {
	if limit <= 0 || limit >= zstd.MaxWindowSize {
		return zstd.MaxWindowSize
	}
	return (limit + zstdHTTPWindow - 1) / zstdHTTPWindow * zstdHTTPWindow
}

// needsWideWindow reports whether any frame of src is beyond a pooled decoder (RFC 8878, 3.1).
func needsWideWindow(src []byte) bool {
	for {
		var h zstd.Header
		rest, err := h.DecodeAndStrip(src)
		switch {
		case err != nil:
			return false
		case h.Skippable:
			src = skip(rest, int64(h.SkippableSize))
		case h.WindowSize > zstdHTTPWindow, h.SingleSegment && h.FrameContentSize > zstdHTTPWindow:
			return true
		case h.HasCheckSum:
			src = skip(skipBlocks(rest), 4)
		default:
			src = skipBlocks(rest)
		}
	}
}

func skipBlocks(b []byte) []byte {
	const headerSize, runLengthBlock = 3, 1
	for len(b) >= headerSize {
		header := int64(b[0]) | int64(b[1])<<8 | int64(b[2])<<16
		size := header >> 3
		if header>>1&3 == runLengthBlock {
			size = 1
		}
		b = skip(b, headerSize+size)
		if header&1 != 0 {
			return b
		}
	}
	return nil
}

func skip(b []byte, n int64) []byte { return b[min(n, int64(len(b))):] }

package msg

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/brisk/brisk/internal/mem"
)

const (
	copySize = 32 << 10
	// maxEmptyReads is how often in a row a stream may return nothing before it counts as stuck.
	maxEmptyReads = 100
)

var errLongStream = errors.New("brisk: body stream is longer than its declared size")

// ShortStream is the error for a stream that ends before its declared size.
func ShortStream(missing int) error {
	return fmt.Errorf("brisk: body stream ended %d bytes short of its declared size: %w", missing, io.ErrUnexpectedEOF)
}

// CloseStream closes and forgets the stream, if there is one. cause is why it was not read to its end, or nil.
// A stream that has both Close and CloseWithError gets both calls, in that order.
func (b *Body) CloseStream(cause error) (err error) {
	stream := b.Stream
	b.Stream = nil
	if closer, ok := stream.(io.Closer); ok {
		err = closer.Close()
	}
	if closer, ok := stream.(Interrupter); ok {
		err = cmp.Or(err, closer.CloseWithError(cause))
	}
	return err
}

// An Interrupter is a stream that may be closed while a Read waits, which then returns.
type Interrupter interface {
	CloseWithError(error) error
}

// MakeInterruptible lets Close interrupt a stream that has nothing better. It is for a stream that may
// wait for ever, such as a pipe or another server's response, whose Close is made for that.
func (b *Body) MakeInterruptible() {
	source := &b.Stream
	if encoded, ok := b.Stream.(*encodedStream); ok {
		source = &encoded.source
	}
	if _, able := (*source).(Interrupter); !able {
		if closer, ok := (*source).(io.ReadCloser); ok {
			*source = closingStream{closer, sync.OnceValue(closer.Close)}
		}
	}
}

type closingStream struct {
	io.Reader
	close func() error
}

func (s closingStream) Close() error               { return s.close() }
func (s closingStream) CloseWithError(error) error { return s.close() }

// A FileSection is a stream whose remaining bytes are a part of a file, so that the kernel can send them.
type FileSection interface {
	FileSection() (f *os.File, offset, length int64)
}

// SectionOf returns what is left of a stream that is a FileSection, a regular file or an
// io.LimitedReader of one. For any other the file is nil.
func SectionOf(stream io.Reader) (f *os.File, offset, length int64) {
	switch s := stream.(type) {
	case FileSection:
		return s.FileSection()
	case *io.LimitedReader:
		f, offset, length = SectionOf(s.R)
		return f, offset, max(0, min(length, s.N))
	case *os.File:
		// A size of zero may be that of a file whose content is made as it is read.
		if info, err := s.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			if offset, err := s.Seek(0, io.SeekCurrent); err == nil {
				return s, offset, max(0, info.Size()-offset)
			}
		}
	}
	return nil, 0, 0
}

// A selectiveWriterTo is message.BodyWriterTo.
type selectiveWriterTo interface {
	io.WriterTo
	SupportsBodyWriteTo() bool
}

// copyStream writes all of stream to w, by WriteTo if it has that and does not object.
func copyStream(w io.Writer, stream io.Reader) error {
	writerTo, direct := stream.(io.WriterTo)
	if selective, ok := stream.(selectiveWriterTo); ok {
		direct = selective.SupportsBodyWriteTo()
	}
	if direct {
		_, err := writerTo.WriteTo(w)
		return err
	}
	return copyByReading(w, stream)
}

func copyByReading(w io.Writer, stream io.Reader) error {
	buf := mem.Get(copySize)[:copySize]
	defer mem.Put(buf)
	for {
		n, err := readSome(stream, buf)
		if n > 0 {
			if written, err := w.Write(buf[:n]); err != nil || written < n {
				return cmp.Or(err, io.ErrShortWrite)
			}
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// readSome returns bytes or an error.
func readSome(stream io.Reader, p []byte) (int, error) {
	for range maxEmptyReads {
		if n, err := stream.Read(p); n > 0 || err != nil {
			return n, err
		}
	}
	return 0, io.ErrNoProgress
}

// A sizedWriter passes on a declared number of bytes, and never more.
type sizedWriter struct {
	w    io.Writer
	left int
}

func (s *sizedWriter) Write(p []byte) (int, error) {
	if len(p) > s.left {
		return 0, errLongStream
	}
	n, err := s.w.Write(p)
	s.left -= n
	return n, err
}

// end returns an error unless all the bytes have passed.
func (s *sizedWriter) end() error {
	if s.left > 0 {
		return ShortStream(s.left)
	}
	return nil
}

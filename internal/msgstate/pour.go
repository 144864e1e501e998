package msgstate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/brisk/brisk/internal/mem"
)

// declaredPart returns the part of a stream that is a body of the given size. Only a file may go on after it.
func declaredPart(stream io.Reader, size int) io.Reader {
	if _, ok := stream.(*os.File); ok {
		return io.LimitReader(stream, int64(size))
	}
	return stream
}

// Pour writes all of stream to w. Unless size is negative, a declaredPart of any other size is an error, and w never gets more.
func Pour(w io.Writer, stream io.Reader, size int) error {
	if size >= 0 {
		sized := sizedWriters.Get().(*sizedWriter)
		*sized = sizedWriter{w, size}
		err := copyStream(sized, declaredPart(stream, size))
		if err == nil {
			err = sized.end()
		}
		sized.w = nil
		sizedWriters.Put(sized)
		return err
	}
	switch stream.(type) {
	case *bytes.Reader, *bytes.Buffer, selectiveWriterTo:
		return copyStream(w, stream)
	}
	return copyByReading(w, stream) // a WriteTo that it got by embedding would bypass its own Read
}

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

var sizedWriters = sync.Pool{New: func() any { return new(sizedWriter) }}

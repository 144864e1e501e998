package msgstate

import (
	"bufio"
	"cmp"
	"io"
	"os"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

// Size returns the size of a body that is no stream.
func (b *Body) Size() int {
	if b.Spool != nil {
		return int(b.Spool.size)
	}
	return len(b.Bytes())
}

// Send writes the body in the HTTP/1 framing that h declares, and closes a stream.
// Each chunk of a stream is flushed. A stream that fails, panics or is not of the declared size is an error.
func (b *Body) Send(w *bufio.Writer, h *fields.Header) (err error) {
	switch {
	case b.Stream != nil:
		err = sendStream(w, b.Stream, h)
		if b.Failed() {
			return err
		}
		return cmp.Or(err, b.CloseStream(err))
	case b.Spool != nil:
		return sendStream(w, b.Spool.Reader(), h)
	case h.Length == fields.Chunked:
		_ = writeChunk(w, b.Bytes()) // w repeats its error
		return writeLastChunk(w, h)
	}
	_, err = w.Write(b.Bytes())
	return err
}

func sendStream(w *bufio.Writer, stream io.Reader, h *fields.Header) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = errs.NewStreamPanic(value)
		}
	}()
	if h.Length >= 0 {
		return sendSized(w, stream, h.Length)
	}
	if err := PourChunks(w, stream); err != nil {
		return err
	}
	return writeLastChunk(w, h)
}

// PourChunks writes all of stream to w as chunks, each flushed, but not the last chunk that ends them.
func PourChunks(w *bufio.Writer, stream io.Reader) error {
	return Pour(chunkWriter{w}, stream, fields.Chunked)
}

func sendSized(w *bufio.Writer, stream io.Reader, size int) error {
	if _, ok := stream.(*os.File); ok {
		// This is the shape in which a socket under w recognises a file, and has the kernel send it.
		n, err := w.ReadFrom(declaredPart(stream, size))
		size -= int(n)
		if err != nil || size == 0 {
			return err
		}
	}
	return Pour(w, stream, size)
}

// A chunkWriter sends each write as a chunk, at once.
type chunkWriter struct{ w *bufio.Writer }

func (c chunkWriter) Write(p []byte) (int, error) {
	if err := cmp.Or(writeChunk(c.w, p), c.w.Flush()); err != nil {
		return 0, err
	}
	return len(p), nil
}

func writeChunk(w *bufio.Writer, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	w.Write(http1.AppendChunkSize(w.AvailableBuffer(), len(data)))
	w.Write(data)
	_, err := w.WriteString("\r\n")
	return err
}

func writeLastChunk(w *bufio.Writer, h *fields.Header) error {
	_, err := w.Write(http1.AppendLastChunk(w.AvailableBuffer(), h))
	return err
}

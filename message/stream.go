package message

import (
	"bufio"
	"errors"
	"io"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

// A StreamWriter produces a body piece by piece, on a goroutine of its own.
//
// What it writes is passed on when it calls w.Flush, fills w or returns. It waits while the reader
// is behind. It must return when a write or flush fails, which means that the reader has gone.
// A panic in it ends the stream with an *ErrBodyStreamWritePanic, or is logged if nobody reads that far.
type StreamWriter func(w *bufio.Writer)

// ErrBodyStreamWritePanic is the error, as a pointer, for a panic in a StreamWriter, or in a body stream
// while its message is written. Its text has the panic's value and stack.
type ErrBodyStreamWritePanic = errs.StreamPanicError

// A BodyWriterTo is a body stream that says whether its WriteTo may be called instead of its Read.
//
// A stream that does not say is sent in chunks by Read, since a WriteTo that it got by
// embedding would bypass a Read of its own. Everywhere else its WriteTo is used.
type BodyWriterTo interface {
	io.WriterTo

	// SupportsBodyWriteTo reports whether WriteTo has every effect that Read has, such as counting or pacing.
	SupportsBodyWriteTo() bool
}

// A ReadCloserWithError is a body stream that can be told why it was not read to its end.
type ReadCloserWithError interface {
	io.Reader

	// CloseWithError closes the stream. err is nil if nothing went wrong.
	CloseWithError(err error) error
}

// NewStreamReader starts sw, and returns a reader of what it writes. At most 128 KB wait between the two.
//
// The reader must be closed, or sw may wait for ever. Close may be called while a Read waits, and
// leaves what was written readable. The reader is also a BodyWriterTo and a ReadCloserWithError.
func NewStreamReader(sw StreamWriter) io.ReadCloser { return msgstate.NewPipe(sw) }

// NewBoundedStreamReader is NewStreamReader, whose memory is bounded too.
func NewBoundedStreamReader(sw StreamWriter) io.ReadCloser { return NewStreamReader(sw) }

var errStreamClosed = errors.New("brisk: read from a closed body stream")

// A wireStream is a body that is read from its connection as the user asks for it.
type wireStream struct{ msgstate.BodyReader }

func newWireStream(r *bufio.Reader, h *fields.Header, length int) *wireStream {
	s := new(wireStream)
	s.Start(r, h, length)
	return s
}

func (s *wireStream) Close() error {
	s.Stop(errStreamClosed)
	return nil
}

package msg

import (
	"io"
	"os"
)

// Body is the content of a message, in one of four forms. At most one is in use.
type Body struct {
	Buffer []byte    // owned by the message; it comes from mem.Get and goes back to mem.Put
	Raw    []byte    // lent by the user, and never written to
	Stream io.Reader // read once; its length is the header's
	Spool  *Spool    // a large upload, on disk
}

// Bytes returns a body that is in memory.
func (b *Body) Bytes() []byte {
	if b.Raw != nil {
		return b.Raw
	}
	return b.Buffer
}

// CloseStream closes and forgets the stream, if there is one. cause is why it was not read to its end, or nil.
func (b *Body) CloseStream(cause error) error {
	stream := b.Stream
	b.Stream = nil
	if closer, ok := stream.(io.Closer); ok {
		return closer.Close()
	}
	if closer, ok := stream.(Interrupter); ok {
		return closer.CloseWithError(cause)
	}
	return nil
}

// An Interrupter is a stream that may be closed while a Read waits, which then returns.
type Interrupter interface {
	CloseWithError(error) error
}

// A FileSection is a stream whose remaining bytes are a part of a file, so that the kernel can send them.
type FileSection interface {
	FileSection() (f *os.File, offset, length int64)
}

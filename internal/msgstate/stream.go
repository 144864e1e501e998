package msgstate

import (
	"cmp"
	"io"
	"sync"
)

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

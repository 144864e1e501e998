package client

import (
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/message"
)

// An http2Body is a response body that is still on its HTTP/2 stream. The server may send only streamWindow
// more than has been read. It may be closed from any goroutine, and that ends a Read that waits.
type http2Body struct {
	call    *http2Call
	header  *fields.Header // the response's, which the last Read gives the trailers
	unwatch func() bool    // stops watching the context
	reading sync.Mutex     // held during a Read, so that only one waits; taken before the connection's lock
	err     error          // of every later Read; the connection's lock guards it
	ended   sync.Once
}

func newHTTP2Body(x *http2Call, call *call, resp *message.Response) *http2Body {
	b := &http2Body{call: x, header: &msgstate.ResponseHeadOf(&resp.Header).Header}
	if call.done != nil {
		ctx := call.ctx
		b.unwatch = context.AfterFunc(ctx, func() {
			err := ctx.Err()
			x.h2.mu.Lock()
			defer x.h2.unlock()
			x.abort(err)
		})
	}
	return b
}

// Read returns io.EOF together with the last bytes, if it can tell without waiting.
func (b *http2Body) Read(p []byte) (n int, err error) {
	b.reading.Lock()
	defer b.reading.Unlock()
	x, h2 := b.call, b.call.h2
	h2.mu.Lock()
	for b.err == nil && !x.over && x.bodyBuffer.size() == 0 && len(p) > 0 {
		h2.unlock()
		<-x.wake
		h2.mu.Lock()
	}
	n = x.bodyBuffer.take(p)
	h2.wire.Consumed(&x.stream, n)
	if b.err == nil && x.over && x.bodyBuffer.size() == 0 {
		b.err = cmp.Or(x.err, io.EOF)
		if x.trailers != nil {
			b.header.CopyTrailers(x.trailers)
		}
	}
	err = b.err
	h2.unlock()
	if err != nil {
		b.ended.Do(b.end)
	}
	return n, err
}

func (b *http2Body) end() {
	if b.unwatch != nil {
		b.unwatch()
	}
	if u := b.call.upload; u != nil {
		u.stop()
	}
}

// Close gives up the rest of the body.
func (b *http2Body) Close() error { return b.CloseWithError(nil) }

// CloseWithError is Close, with err for later reads to return.
func (b *http2Body) CloseWithError(err error) error {
	x := b.call
	x.h2.mu.Lock()
	b.err = cmp.Or(b.err, err, errStreamClosed)
	x.abort(b.err)
	x.bodyBuffer.drop()
	x.h2.unlock()
	b.ended.Do(b.end)
	return nil
}

// A bodyBuffer holds what has arrived of a body and is not yet read. An empty one holds no memory.
type bodyBuffer struct {
	buf  []byte
	read int
}

func (in *bodyBuffer) size() int { return len(in.buf) - in.read }

func (in *bodyBuffer) add(data []byte) {
	if len(data) > cap(in.buf)-len(in.buf) {
		// Moving to twice the size keeps the copying in proportion, however the reader paces itself.
		moved := append(mem.Get(2*in.size()+len(data)), in.buf[in.read:]...)
		in.drop()
		in.buf = moved
	}
	in.buf = append(in.buf, data...)
}

func (in *bodyBuffer) take(p []byte) int {
	n := copy(p, in.buf[in.read:])
	in.read += n
	if in.size() == 0 {
		in.drop()
	}
	return n
}

func (in *bodyBuffer) drop() {
	mem.Put(in.buf)
	*in = bodyBuffer{}
}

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

// A muxBody is a response body that is still on its HTTP/2 stream. The server may send only streamWindow
// more than has been read. It may be closed from any goroutine, and that ends a Read that waits.
type muxBody struct {
	call    *muxCall
	header  *fields.Header // the response's, which the last Read gives the trailers
	unwatch func() bool    // stops watching the context
	reading sync.Mutex     // one Read at a time waits to be woken
	err     error          // of every later Read; the mux's lock guards it
	ended   sync.Once
}

func newMuxBody(x *muxCall, call *call, resp *message.Response) *muxBody {
	b := &muxBody{call: x, header: &msgstate.ResponseHeadOf(&resp.Header).Header}
	if call.done != nil {
		ctx := call.ctx
		b.unwatch = context.AfterFunc(ctx, func() {
			err := ctx.Err()
			x.mux.mu.Lock()
			defer x.mux.unlock()
			x.abort(err)
		})
	}
	return b
}

// Read returns io.EOF together with the last bytes, if it can tell without waiting.
func (b *muxBody) Read(p []byte) (n int, err error) {
	b.reading.Lock()
	defer b.reading.Unlock()
	x, m := b.call, b.call.mux
	m.mu.Lock()
	for b.err == nil && !x.over && x.inbox.size() == 0 && len(p) > 0 {
		m.unlock()
		<-x.wake
		m.mu.Lock()
	}
	n = x.inbox.take(p)
	m.wire.Consumed(&x.stream, n)
	if b.err == nil && x.over && x.inbox.size() == 0 {
		b.err = cmp.Or(x.err, io.EOF)
		if x.trailers != nil {
			b.header.CopyTrailers(x.trailers)
		}
	}
	err = b.err
	m.unlock()
	if err != nil {
		b.ended.Do(b.end)
	}
	return n, err
}

func (b *muxBody) end() {
	if b.unwatch != nil {
		b.unwatch()
	}
	if u := b.call.upload; u != nil {
		u.stop()
	}
}

// Close gives up the rest of the body.
func (b *muxBody) Close() error { return b.CloseWithError(nil) }

// CloseWithError is Close, with err for later reads to return.
func (b *muxBody) CloseWithError(err error) error {
	x := b.call
	x.mux.mu.Lock()
	b.err = cmp.Or(b.err, err, errStreamClosed)
	x.abort(b.err)
	x.inbox.drop()
	x.mux.unlock()
	b.ended.Do(b.end)
	return nil
}

// An inbox holds what has arrived of a body and is not yet read. An empty one holds no memory.
type inbox struct {
	buf  []byte
	read int
}

func (in *inbox) size() int { return len(in.buf) - in.read }

func (in *inbox) add(data []byte) {
	if len(data) > cap(in.buf)-len(in.buf) {
		// Moving to twice the size keeps the copying in proportion, however the reader paces itself.
		moved := append(mem.Get(2*in.size()+len(data)), in.buf[in.read:]...)
		in.drop()
		in.buf = moved
	}
	in.buf = append(in.buf, data...)
}

func (in *inbox) take(p []byte) int {
	n := copy(p, in.buf[in.read:])
	in.read += n
	if in.size() == 0 {
		in.drop()
	}
	return n
}

func (in *inbox) drop() {
	mem.Put(in.buf)
	*in = inbox{}
}

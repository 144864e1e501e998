package sse

import (
	"context"
	"io"
	"sync"

	"github.com/brisk/brisk"
)

// Open makes the response an event stream, and returns it. The stream lasts until [Stream.Close], until the peer leaves
// or until the server shuts down; its Context tells of each. For a HEAD request it has ended already.
//
// The response begins when the handler returns. Until then up to 4 MB of events wait in memory.
// Over HTTP/1.1 on the engine, an idle stream holds no goroutine, buffer or timer.
// The server then treats it as hijacked: Concurrency and MaxConnsPerIP no longer count it, and the access log gets its
// record when the header is sent. With a positive Server.WriteTimeout it stays an ordinary response, and ends after that time.
func Open(ctx *brisk.RequestCtx) *Stream {
	s, hasBody := newStream(ctx)
	if !hasBody {
		return s
	}
	request := ctx.Context()
	ctx.SetBodyStream(&body{stream: s, stopWatching: context.AfterFunc(request, func() {
		if cause := context.Cause(request); cause == brisk.ErrShuttingDown {
			s.close(cause)
		} else {
			s.abort(cause)
		}
	})}, -1)
	return s
}

// A body is a stream of Open as the body of its response.
type body struct {
	stream       *Stream
	stopWatching func() bool // the request's context

	once   sync.Once
	copied *io.PipeReader // made by the first Read
}

// SupportsBodyWriteTo has the server call WriteTo, which needs neither a buffer nor a second goroutine.
func (*body) SupportsBodyWriteTo() bool { return true }

// WriteTo lends w to those who send, until the stream ends.
func (b *body) WriteTo(w io.Writer) (int64, error) {
	out := &writerSink{w: w, finished: make(chan error, 1)}
	b.stream.start(out)
	err := <-out.finished
	return out.written, err
}

// Read is for middleware that wraps the body.
func (b *body) Read(p []byte) (int, error) {
	b.once.Do(func() {
		var w *io.PipeWriter
		b.copied, w = io.Pipe()
		go func() {
			_, err := b.WriteTo(w)
			w.CloseWithError(err)
		}()
	})
	if b.copied == nil {
		return 0, errEnded
	}
	return b.copied.Read(p)
}

func (b *body) Close() error { return b.CloseWithError(nil) }

// CloseWithError says that the response is over, or has been replaced. That does not concern a stream that has parked.
func (b *body) CloseWithError(err error) error {
	if b.stream.parked.Load() != nil {
		return nil
	}
	if err == nil {
		err = errEnded
	}
	b.stopWatching()
	b.stream.abort(err)
	if b.once.Do(func() {}); b.copied != nil {
		b.copied.CloseWithError(err)
	}
	return nil
}

type writerSink struct {
	w        io.Writer
	written  int64
	finished chan error
}

func (out *writerSink) send(p []byte) error {
	n, err := out.w.Write(p)
	out.written += int64(n)
	return err
}

func (out *writerSink) finish(err error) { out.finished <- err }

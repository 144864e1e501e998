package adaptor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"runtime/debug"
	"sync"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
)

// NewFastHTTPHandlerFunc is [NewFastHTTPHandler] for a function.
func NewFastHTTPHandlerFunc(h http.HandlerFunc) brisk.RequestHandler { return NewFastHTTPHandler(h) }

// NewFastHTTPHandler returns a handler that serves with h. It returns when h has returned, flushed,
// hijacked the connection or written 1 MB; h then goes on, and the rest of its response is streamed.
//
// The parameters of a route of package router are its path values, and the route is its Pattern.
// The request's context has the user values, and is cancelled when the peer leaves or h returns, not by a shutdown.
// Its body is streamed if the Server has StreamRequestBody, which full duplex needs. The writer supports http.Flusher, http.Hijacker,
// all of http.ResponseController, trailers and 103 Early Hints.
// Other 1xx responses are dropped, and Hijack works only on HTTP/1, before a body has begun to stream.
// A Server.WriteTimeout replaces a write deadline that was set before the first flush.
//
// The headers of h are added to those that the response has already. A panic in h is logged and raised again in the
// brisk handler, where middleware can recover it. Once the response is streaming, or for http.ErrAbortHandler, it is cut off instead.
func NewFastHTTPHandler(h http.Handler) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		w := &responseWriter{borrowed: borrowedCtx{ctx: ctx}, header: http.Header{}, released: make(chan struct{}), length: -1}
		r, err := w.request()
		if err != nil {
			ctx.Error("Bad request", brisk.StatusBadRequest)
			exchange.Of(ctx).Explain(err)
			return
		}
		go w.run(h, r)
		<-w.released
		if w.crash != nil {
			panic(w.crash) // here, middleware or the Server recovers it
		}
	}
}

// A borrowedCtx lets other goroutines than its handler's use a RequestCtx, until it is returned.
type borrowedCtx struct {
	mu  sync.Mutex
	ctx *brisk.RequestCtx // nil once it has been returned
}

var errResponseEnded = errors.New("brisk: the response has ended")

func (b *borrowedCtx) use(f func(*brisk.RequestCtx) error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ctx == nil {
		return errResponseEnded
	}
	return f(b.ctx)
}

func (b *borrowedCtx) end() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ctx = nil
}

func (w *responseWriter) request() (*http.Request, error) {
	ctx, head := w.borrowed.ctx, http.Request{}
	if err := convertHead(ctx, &head, true); err != nil {
		return nil, err
	}
	copyRoute(ctx, &head)
	stream := ctx.RequestBodyStream()
	streamed := stream != nil && ctx.Request.Header.ContentLength() != 0
	if !streamed {
		if err := copyBody(ctx, &head); err != nil {
			return nil, err
		}
	}
	x := exchange.Of(ctx)
	x.IgnoreShutdown()
	w.buffered = head.ContentLength > 0 && !x.StreamsBodies()
	w.context, w.cancel = context.WithCancel(ctx.Context())
	r := head.WithContext(newRequestContext(w.context, ctx))
	w.method, w.http1 = r.Method, r.ProtoMajor == 1
	if streamed {
		r.ContentLength = int64(max(-1, ctx.Request.Header.ContentLength()))
		r.Body = &trailedBody{io.NopCloser(stream), func() {
			_ = w.borrowed.use(func(ctx *brisk.RequestCtx) error { // later, they are gone
				copyTrailers(&r.Trailer, &ctx.Request.Header)
				return nil
			})
		}}
	}
	return r, nil
}

var errGoexit = errors.New("brisk: the net/http handler called runtime.Goexit")

// run has a goroutine of its own, because a streamed response starts only when the brisk handler has returned.
func (w *responseWriter) run(h http.Handler, r *http.Request) {
	returned := false
	defer func() {
		if !returned {
			w.abort(recover())
		}
		w.cancel()
		if r.MultipartForm != nil {
			_ = r.MultipartForm.RemoveAll() // nobody is left to tell
		}
	}()
	h.ServeHTTP(w, r)
	returned = true
	w.finish()
}

// abort ends the response after a panic. It must be called while the stack is still there.
func (w *responseWriter) abort(value any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if value == nil {
		value = errGoexit
	}
	err, aborted := http.ErrAbortHandler, value == http.ErrAbortHandler
	if !aborted {
		err = fmt.Errorf("brisk: panic in a net/http handler: %v\n%s", value, debug.Stack())
	}
	switch {
	case w.state == buffering && aborted:
		exchange.Of(w.borrowed.ctx).Aborted = true
		w.borrowed.ctx.SetStatusCode(http.StatusInternalServerError) // for middleware, and where no Server calls
		w.release(finished)
	case w.state == buffering:
		w.borrowed.ctx.Logger().Printf("%v", err) // the second panic has another stack
		w.crash = value
		w.release(finished)
	case w.state == streaming && w.stream.fail(err): // the server logs it
	case !aborted:
		log.Print(err)
	}
	w.state = finished
}

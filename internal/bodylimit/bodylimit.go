// Package bodylimit refuses request bodies over a size, for the router and the middleware.
// It may import the root package and those below it.
package bodylimit

import (
	"io"
	"sync/atomic"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/msgstate"
)

// Wrap answers 413 to a body of more than limit bytes. A stream of unknown length fails when it passes the limit.
func Wrap(next brisk.RequestHandler, limit int) brisk.RequestHandler {
	tooLarge := &brisk.StatusError{Status: brisk.StatusRequestEntityTooLarge, Message: "Request body too large", Err: brisk.ErrBodyTooLarge}
	return func(ctx *brisk.RequestCtx) {
		body, declared := &msgstate.Of(&ctx.Request).Body, ctx.Request.Header.ContentLength()
		switch {
		case max(declared, len(body.Bytes())) > limit, body.Spool != nil && body.Spool.Reader().Size() > int64(limit):
			ctx.Fail(tooLarge)
		case body.Stream != nil && declared < 0:
			stream := &limitedStream{source: body.Stream, left: limit, tooLarge: tooLarge}
			body.Stream = stream
			next(ctx)
			if stream.exceeded.Load() && ctx.LastTimeoutErrorResponse() == nil {
				ctx.Fail(tooLarge) // the handler may have taken the error for the end
			}
		default:
			next(ctx)
		}
	}
}

// A limitedStream is a body of unknown length, which fails once it is seen to be too large.
type limitedStream struct {
	source   io.Reader
	left     int
	tooLarge error
	exceeded atomic.Bool
}

func (s *limitedStream) Read(p []byte) (int, error) {
	if s.exceeded.Load() {
		return 0, s.tooLarge
	}
	n, err := s.source.Read(p)
	if n > s.left {
		s.exceeded.Store(true)
		return s.left, s.tooLarge
	}
	s.left -= n
	return n, err
}

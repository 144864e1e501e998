package router

import (
	"fmt"
	"io"
	"sync/atomic"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
)

// WithBodyLimit returns a group, with no prefix, whose routes answer 413 to a body of more than maxBytes as it
// is sent. Of nested limits the innermost holds. Server.MaxRequestBodySize applies too, unless the Server
// uses [Router.RequestConfig]. It panics unless maxBytes is positive.
func (r *Router) WithBodyLimit(maxBytes int) *Router {
	if maxBytes <= 0 {
		panic(fmt.Errorf("brisk: the body limit is %d: it must be positive", maxBytes))
	}
	group := r.Group("")
	group.bodyLimit = maxBytes
	return group
}

// RequestConfig is a Server.HeaderReceived that gives the server the body limit of the request's route.
// That limit then replaces Server.MaxRequestBodySize, so it may be higher, and a body over it is not read.
func (r *Router) RequestConfig(header *brisk.RequestHeader) (config brisk.RequestConfig) {
	if header.IsGet() && header.ContentLength() == 0 {
		return config
	}
	req := brisk.AcquireRequest()
	defer brisk.ReleaseRequest(req)
	req.Header.SetHostBytes(header.Host())
	req.Header.SetRequestURIBytes(header.RequestURI())
	uri, m := req.URI(), &msgstate.Of(req).Route
	path, ok := appendCanonical(m.Path[:0], uri.PathOriginal())
	if m.Path = path; !ok || len(path) == 0 || path[0] != '/' {
		return config
	}
	if rt, _ := r.find(&target{mem.String(header.Method()), mem.String(uri.Host()), mem.String(path)}, m); rt != nil {
		config.MaxRequestBodySize = rt.bodyLimit
	}
	return config
}

func limitBody(next brisk.RequestHandler, limit int) brisk.RequestHandler {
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

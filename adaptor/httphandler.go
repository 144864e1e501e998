package adaptor

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/positive"
)

// An HTTPHandler is an http.Handler that serves with a brisk handler.
//
// RequestCtx.Context follows the request's context, and has its values. Streams, trailers,
// deadlines, EarlyHints and, over HTTP/1, Hijack work as on a brisk Server.
type HTTPHandler struct {
	// Handler answers each request.
	Handler brisk.RequestHandler
	// MaxRequestBodySize bounds a body that is not streamed; more gets 413.
	// Unless it is positive, brisk.DefaultMaxRequestBodySize holds.
	MaxRequestBodySize int
	// StreamRequestBody leaves the body, of any size, for Handler to read from RequestCtx.RequestBodyStream.
	StreamRequestBody bool
}

// ServeHTTP calls Handler, and sends its response.
func (h *HTTPHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx := new(brisk.RequestCtx)
	conn := &hostConn{w: w, r: r, control: http.NewResponseController(w), ctx: ctx}
	ctx.Init2(conn.secured(), nil, true)
	requestContext, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	conn.exchange.UseContext(requestContext, cancel)
	defer func() {
		if ctx.LastTimeoutErrorResponse() != nil { // the handler may still be using the messages
			conn.exchange.LetGo()
			return
		}
		ctx.Response.Reset()
		ctx.Request.Reset()
	}()

	receiveHead(&ctx.Request, r)
	if status := h.receiveBody(&ctx.Request, conn); status != 0 {
		http.Error(w, http.StatusText(status), status)
		return
	}
	defer conn.tell()
	h.Handler(ctx)
	late := ctx.LastTimeoutErrorResponse()
	conn.watch = conn.exchange.Watch()
	switch {
	case late != nil:
		conn.respond(late)
	case ctx.Hijacked():
		conn.hijack()
	default:
		conn.respond(&ctx.Response)
	}
}

func receiveHead(req *brisk.Request, r *http.Request) {
	h := &req.Header
	h.SetMethod(r.Method)
	h.SetProtocol(r.Proto)
	h.SetHost(r.Host)
	addRequestFields(h, r.Header)
	if r.Close {
		h.SetConnectionClose()
	}
	routed := *r
	routed.RequestURI = "" // http.StripPrefix and the like change only the URL
	h.SetRequestURI(targetOf(&routed, r.URL))
	msgstate.Of(req).TLS = r.TLS != nil
}

// receiveBody returns the status with which to refuse the request, or zero.
func (h *HTTPHandler) receiveBody(req *brisk.Request, conn *hostConn) (status int) {
	r, limit := conn.r, int64(positive.Or(h.MaxRequestBodySize, brisk.DefaultMaxRequestBodySize))
	if r.Body == nil || r.Body == http.NoBody {
		return 0
	}
	body := &trailedBody{r.Body, func() { receiveTrailers(msgstate.RequestHeadOf(&req.Header), r.Trailer) }}
	if h.StreamRequestBody {
		_ = conn.control.EnableFullDuplex() // HTTP/2 has no need of it
		req.SetBodyStream(io.NopCloser(body), int(r.ContentLength))
		return 0
	}
	if r.ContentLength > limit {
		return http.StatusRequestEntityTooLarge
	}
	n, err := io.Copy(req.BodyWriter(), http.MaxBytesReader(conn.w, body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge
	} else if err != nil {
		return http.StatusBadRequest
	}
	req.Header.SetContentLength(int(n))
	return 0
}

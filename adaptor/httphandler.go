package adaptor

import (
	"cmp"
	"log/slog"
	"net/http"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/positive"
)

// An HTTPHandler is an http.Handler that serves with a brisk handler.
//
// RequestCtx.Context follows the request's context, and has its values. Streams, trailers,
// deadlines, EarlyHints and, over HTTP/1, Hijack work as on a brisk Server, and so do the limits
// on the counts of fields, cookies and form values. Timeouts are the http.Server's.
// RequestCtx.Conn has addresses and deadlines but carries no bytes, and RequestCtx.Done is never closed.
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
	t := &hosted{w: w, r: r, control: http.NewResponseController(w)}
	t.config = exchange.Config{
		Hooks: &exchange.Hooks{
			NewExchange: newExchange,
			Handle:      h.handle,
			HandlerName: func() string { return "of an adaptor.HTTPHandler" },
			Log:         func(level slog.Level, text string, args ...any) { slog.Log(r.Context(), level, text, args...) },
		},
		Shared:         &hostedShared,
		Limits:         exchange.Limits{MaxBodyBytes: positive.Or(h.MaxRequestBodySize, brisk.DefaultMaxRequestBodySize)},
		MaxHeaderBytes: brisk.DefaultMaxHeaderBytes,
		StreamBodies:   h.StreamRequestBody,
	}
	if h.StreamRequestBody {
		_ = t.control.EnableFullDuplex() // HTTP/2 has no need of it
	}
	t.serve()
}

func (h *HTTPHandler) handle(x *exchange.Exchange) {
	if body := &msgstate.Of(x.Request).Body; body.Stream == nil && x.RequestHead().Length < 0 {
		x.Request.Header.SetContentLength(body.Size())
	}
	h.Handler(x.Owner.(*brisk.RequestCtx))
}

// hostedShared stands in for the Server that an HTTPHandler lacks.
var hostedShared exchange.Shared

func newExchange() *exchange.Exchange {
	ctx := new(brisk.RequestCtx)
	x := exchange.Of(ctx)
	x.Bind(ctx, &ctx.Request, &ctx.Response)
	return x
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
	if r.Body != nil && r.Body != http.NoBody {
		h.SetContentLength(int(cmp.Or(r.ContentLength, -1))) // a client's request has zero for unknown
	}
}

package tracing

import (
	"context"
	"errors"
	"net"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/router"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"
)

// Wrap is middleware that gives each request a server span, which continues the peer's trace and
// lasts until the response has ended. It may go around a router or in its Use.
// The span and the baggage are in ctx.Context().
func (t *Tracer) Wrap(next brisk.RequestHandler) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		name, attributes := t.describeRequest(&ctx.Request)
		uri := ctx.URI()
		attributes = append(attributes, semconv.URLScheme(text(uri.Scheme())), semconv.URLPath(text(uri.PathOriginal())),
			protocolVersion(ctx.Request.Header.Protocol()))
		if query := uri.QueryString(); len(query) > 0 {
			attributes = append(attributes, semconv.URLQuery(redact(text(query))))
		}
		parent := t.propagator.Extract(ctx.Context(), carrier{&ctx.Request.Header})
		traced, span := t.tracer.Start(parent, name, trace.WithSpanKind(trace.SpanKindServer),
			trace.WithAttributes(append(attributes, peerOf(ctx.RemoteAddr())...)...))
		ctx.SetContext(traced)

		end := func(o *brisk.Outcome) { endServerSpan(span, name, o) }
		if !ctx.OnEnd(end) { // no server will send the response
			defer func() { end(&brisk.Outcome{Pattern: router.Pattern(ctx), Status: ctx.Response.StatusCode()}) }()
		}
		next(ctx)
	}
}

func endServerSpan(span trace.Span, name string, o *brisk.Outcome) {
	if slash := strings.IndexByte(o.Pattern, '/'); slash >= 0 {
		route := text(o.Pattern[slash:])
		span.SetName(name + " " + route)
		span.SetAttributes(semconv.HTTPRoute(route))
	}
	if tcp, ok := o.RemoteAddr.(*net.TCPAddr); ok && !tcp.IP.IsUnspecified() {
		span.SetAttributes(semconv.ClientAddress(tcp.IP.String()))
	}
	span.SetAttributes(semconv.HTTPResponseBodySize(int(o.BodyBytes)))
	err := o.Err
	if errors.Is(err, brisk.ErrPeerLeft) || errors.Is(err, brisk.ErrShuttingDown) {
		err = nil // that is how an event stream ends
	}
	conclude(span, o.Status, brisk.StatusInternalServerError, err)
	span.End()
}

// Context returns ctx.Context(), which has the request's span and baggage if [Tracer.Wrap] gave it any.
func Context(ctx *brisk.RequestCtx) context.Context { return ctx.Context() }

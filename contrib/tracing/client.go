package tracing

import (
	"context"
	"strings"

	"github.com/brisk/brisk"
	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"
)

// A Client is any of brisk's: Client, HostClient, PipelineClient or LBClient.
type Client interface {
	DoContext(ctx context.Context, req *brisk.Request, resp *brisk.Response) error
}

// Do is client.DoContext within a client span, whose trace it passes to the server. The span covers
// retries, and ends when Do returns, even if the body is a stream. req gets its own fields back.
func (t *Tracer) Do(ctx context.Context, client Client, req *brisk.Request, resp *brisk.Response) error {
	if resp == nil {
		resp = brisk.AcquireResponse()
		defer brisk.ReleaseResponse(resp)
	}
	name, attributes := t.describeRequest(req)
	address, _, _ := strings.Cut(text(req.URI().FullURI()), "#")
	if base, query, ok := strings.Cut(address, "?"); ok {
		address = base + "?" + redact(query)
	}
	ctx, span := t.tracer.Start(ctx, name, trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(append(attributes, semconv.URLFull(address))...))
	defer span.End()

	fields := propagation.MapCarrier{}
	t.propagator.Inject(ctx, fields)
	for name, value := range fields {
		if own := (carrier{&req.Header}).Get(name); own != "" {
			defer req.Header.Set(name, own)
		} else {
			defer req.Header.Del(name)
		}
		req.Header.Del(name)
		req.Header.Set(name, value)
	}

	if err := client.DoContext(ctx, req, resp); err != nil {
		conclude(span, 0, brisk.StatusBadRequest, err)
		return err
	}
	span.SetAttributes(append(peerOf(resp.RemoteAddr()), protocolVersion(resp.Header.Protocol()))...)
	conclude(span, resp.StatusCode(), brisk.StatusBadRequest, nil)
	return nil
}

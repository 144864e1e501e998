package tracing

import (
	"bufio"
	"context"
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
	"github.com/brisk/brisk/router"
	"github.com/brisk/brisk/sse"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
)

func recorded() (*Tracer, *tracetest.SpanRecorder) {
	recorder := tracetest.NewSpanRecorder()
	return New(Config{
		Provider:   sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder)),
		Propagator: propagation.NewCompositeTextMapPropagator(propagation.TraceContext{}, propagation.Baggage{}),
	}), recorder
}

// spanOf returns the ended span of that kind and name, having checked its status and attributes ("key=value").
func spanOf(t *testing.T, r *tracetest.SpanRecorder, kind trace.SpanKind, name string, status codes.Code, attributes ...string) sdk.ReadOnlySpan {
	t.Helper()
	for _, span := range r.Ended() {
		if span.SpanKind() != kind || span.Name() != name {
			continue
		}
		got := map[string]string{}
		for _, a := range span.Attributes() {
			got[string(a.Key)] = a.Value.Emit()
		}
		for _, a := range attributes {
			if key, want, _ := strings.Cut(a, "="); got[key] != want {
				t.Errorf("%s: %s is %q, want %q", name, key, got[key], want)
			}
		}
		if span.Status().Code != status {
			t.Errorf("%s: status %v", name, span.Status())
		}
		return span
	}
	t.Fatalf("no %v span %q has ended", kind, name)
	return nil
}

// listen serves handler on loopback, and returns a client of it and a function that waits for the server to stop.
func listen(t *testing.T, handler brisk.RequestHandler) (*brisk.HostClient, func()) {
	ln, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := &brisk.Server{Handler: handler}
	go server.Serve(ln)
	return &brisk.HostClient{Addr: ln.Addr().String()}, func() { server.Shutdown() }
}

func TestTraceRunsFromCallerThroughClientToBackend(t *testing.T) {
	tracer, spans := recorded()
	backend := router.New()
	backend.Use(tracer.Wrap)
	backend.Handle("GET /stock/{item}", func(ctx *brisk.RequestCtx) {
		ctx.Error(baggage.FromContext(Context(ctx)).Member("b").Value(), 404)
	})
	client, stop := listen(t, backend.Serve)

	const traceID = "0af7651916cd43dd8448eb211c80319c"
	resp := brisktest.Get(t, tracer.Wrap(func(ctx *brisk.RequestCtx) {
		var req brisk.Request
		req.SetRequestURI("http://user:secret@stock.test:81/stock/tea?sig=abc&n=1#x")
		req.Header.Set("Baggage", "own=1")
		if err := tracer.Do(Context(ctx), client, &req, &ctx.Response); err != nil {
			t.Error(err)
		}
		if req.Header.Peek("Traceparent") != nil || string(req.Header.Peek("Baggage")) != "own=1" {
			t.Errorf("the request is left as %s", &req.Header)
		}
	}), "/", "Traceparent: 00-"+traceID+"-b7ad6b7169203331-01", "Baggage: a=1", "Baggage: b=2", "User-Agent: bad\xff")
	stop()

	front := spanOf(t, spans, trace.SpanKindServer, "GET", codes.Unset, "user_agent.original=bad\uFFFD", "server.port=80", "http.route=")
	call := spanOf(t, spans, trace.SpanKindClient, "GET", codes.Error, "http.request.method=GET", "error.type=404", "network.peer.address=127.0.0.1",
		"url.full=http://stock.test:81/stock/tea?sig=REDACTED&n=1", "server.address=stock.test", "server.port=81")
	back := spanOf(t, spans, trace.SpanKindServer, "GET /stock/{item}", codes.Unset, "http.route=/stock/{item}", "url.path=/stock/tea",
		"url.query=sig=REDACTED&n=1", "url.scheme=http", "http.response.status_code=404", "client.address=127.0.0.1", "network.protocol.version=1.1")
	if front.SpanContext().TraceID().String() != traceID || call.Parent().SpanID() != front.SpanContext().SpanID() || back.Parent().SpanID() != call.SpanContext().SpanID() {
		t.Error("the spans are not one chain")
	}
	if string(resp.Body()) != "2" {
		t.Errorf("the backend's baggage is %q", resp.Body())
	}
}

func TestServerSpanCoversTheWholeResponse(t *testing.T) {
	tracer, spans := recorded()
	r := router.New()
	r.Handle("/panic", func(*brisk.RequestCtx) { panic("on purpose") })
	r.Handle("/stream", func(ctx *brisk.RequestCtx) {
		ctx.SetBodyStreamWriter(func(w *bufio.Writer) { w.Write(make([]byte, 99999)) })
	})
	brisktest.Get(t, tracer.Wrap(r.Serve), "/panic")
	brisktest.Call(t, tracer.Wrap(r.Serve), "BREW", "/stream", "")
	tracer.Wrap(r.Serve)(new(brisk.RequestCtx))
	spanOf(t, spans, trace.SpanKindServer, "GET /panic", codes.Error, "error.type=500")
	spanOf(t, spans, trace.SpanKindServer, "HTTP /stream", codes.Unset,
		"http.request.method=_OTHER", "http.request.method_original=BREW", "http.response.body.size=99999")
	spanOf(t, spans, trace.SpanKindServer, "GET", codes.Unset, "http.response.status_code=404")
}

func TestPeerLeavingAnEventStreamIsNoError(t *testing.T) {
	tracer, spans := recorded()
	left := make(chan struct{})
	client, stop := listen(t, tracer.Wrap(func(ctx *brisk.RequestCtx) {
		sse.Serve(ctx, func(s *sse.Stream) { <-s.Context().Done(); close(left) })
	}))
	client.StreamResponseBody = true
	var req brisk.Request
	var resp brisk.Response
	req.SetRequestURI("http://events.test/")
	if err := client.Do(&req, &resp); err != nil {
		t.Fatal(err)
	}
	resp.CloseBodyStream()
	<-left
	stop()
	spanOf(t, spans, trace.SpanKindServer, "GET", codes.Unset, "error.type=")
}

func TestFailedCallMarksItsSpan(t *testing.T) {
	tracer, spans := recorded()
	refused := errors.New("refused")
	client := &brisk.Client{MaxIdemponentCallAttempts: 1, Dial: func(string) (net.Conn, error) { return nil, refused }}
	var req brisk.Request
	req.SetRequestURI("https://[::1]/")
	if err := tracer.Do(context.Background(), client, &req, nil); !errors.Is(err, refused) {
		t.Errorf("got %v", err)
	}
	spanOf(t, spans, trace.SpanKindClient, "GET", codes.Error, "server.address=::1", "server.port=443", "http.response.status_code=")
}

func TestTheEnvironmentReplacesTheKnownMethods(t *testing.T) {
	t.Setenv("OTEL_INSTRUMENTATION_HTTP_KNOWN_METHODS", "GET, PROPFIND,")
	for method, known := range map[string]bool{"GET": true, "PROPFIND": true, "POST": false, "propfind": false} {
		tracer, recorder := recorded()
		client, stop := listen(t, tracer.Wrap(func(*brisk.RequestCtx) {}))
		var req brisk.Request
		req.Header.SetMethod(method)
		req.SetRequestURI("http://test/")
		if err := tracer.Do(t.Context(), client, &req, nil); err != nil {
			t.Fatal(err)
		}
		stop()
		for _, kind := range []trace.SpanKind{trace.SpanKindClient, trace.SpanKindServer} {
			if known {
				spanOf(t, recorder, kind, method, codes.Unset, "http.request.method="+method, "http.request.method_original=")
			} else {
				spanOf(t, recorder, kind, "HTTP", codes.Unset, "http.request.method=_OTHER", "http.request.method_original="+method)
			}
		}
	}
}

package tracing_test

import (
	"fmt"
	"log"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/contrib/tracing"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

func Example() {
	tracer := tracing.New(tracing.Config{Propagator: propagation.TraceContext{}})
	var client brisk.Client
	log.Fatal(brisk.ListenAndServe("localhost:8080", tracer.Wrap(func(ctx *brisk.RequestCtx) {
		var req brisk.Request
		req.SetRequestURI("http://localhost:8081/stock")
		if err := tracer.Do(ctx.Context(), &client, &req, &ctx.Response); err != nil {
			ctx.Error("the stock is unknown", brisk.StatusBadGateway)
		}
	})))
}

func ExampleContext() {
	tracer := tracing.New(tracing.Config{Propagator: propagation.TraceContext{}})
	handler := tracer.Wrap(func(ctx *brisk.RequestCtx) {
		fmt.Println(trace.SpanContextFromContext(ctx.Context()).TraceID())
	})

	var ctx brisk.RequestCtx
	ctx.Request.Header.Set("Traceparent", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
	handler(&ctx)
	// Output: 4bf92f3577b34da6a3ce929d0e0e4736
}

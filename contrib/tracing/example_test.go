package tracing_test

import (
	"log"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/contrib/tracing"
	"go.opentelemetry.io/otel/propagation"
)

func Example() {
	tracer := tracing.New(tracing.Config{Propagator: propagation.TraceContext{}})
	var client brisk.Client
	log.Fatal(brisk.ListenAndServe("localhost:8080", tracer.Wrap(func(ctx *brisk.RequestCtx) {
		var req brisk.Request
		req.SetRequestURI("http://localhost:8081/stock")
		if err := tracer.Do(tracing.Context(ctx), &client, &req, &ctx.Response); err != nil {
			ctx.Error("the stock is unknown", brisk.StatusBadGateway)
		}
	})))
}

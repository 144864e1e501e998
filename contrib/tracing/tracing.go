// Package tracing makes OpenTelemetry spans for served and sent requests, named and described as
// its conventions for HTTP ask. It imports brisk and the OpenTelemetry API.
package tracing

import (
	"bytes"
	"os"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/httpmethod"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"
)

// Config configures [New].
type Config struct {
	// Provider makes the spans. Nil means the global one.
	Provider trace.TracerProvider
	// Propagator carries the trace in header fields. Nil means the global one, which carries nothing until it is set.
	Propagator propagation.TextMapPropagator
}

// A Tracer traces requests. It is safe for concurrent use.
type Tracer struct {
	tracer     trace.Tracer
	propagator propagation.TextMapPropagator
	methods    httpmethod.Set
}

// New returns a Tracer. If OTEL_INSTRUMENTATION_HTTP_KNOWN_METHODS is set, its comma-separated
// methods replace the standard ones as those that spans name.
func New(config Config) *Tracer {
	if config.Provider == nil {
		config.Provider = otel.GetTracerProvider()
	}
	if config.Propagator == nil {
		config.Propagator = otel.GetTextMapPropagator()
	}
	const scope = "github.com/brisk/brisk/contrib/tracing"
	return &Tracer{config.Provider.Tracer(scope, trace.WithSchemaURL(semconv.SchemaURL)), config.Propagator, knownMethods()}
}

func knownMethods() httpmethod.Set {
	listed := strings.Fields(strings.ReplaceAll(os.Getenv("OTEL_INSTRUMENTATION_HTTP_KNOWN_METHODS"), ",", " "))
	if len(listed) == 0 {
		return httpmethod.Standard
	}
	return listed
}

// A carrier shows a header to a propagator.
type carrier struct{ *brisk.RequestHeader }

// Get joins repeated fields, as tracestate and baggage may be.
func (c carrier) Get(name string) string { return string(bytes.Join(c.PeekAll(name), []byte(","))) }

func (c carrier) Keys() (names []string) {
	for name := range c.All() {
		names = append(names, string(name))
	}
	return names
}

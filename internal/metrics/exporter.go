package metrics

import (
	"cmp"
	"slices"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
)

// The metrics that only an Exporter has.
var (
	backendDuration = &Family{"backend_duration_seconds", "Wait for the head of a response, by the status that the client got and the last backend tried.",
		Histogram, []string{"code", "backend"}}
	cacheRequests = &Family{"cache_requests_total", "Requests that met a cache, by what it did.", Counter, []string{"result", "route"}}
)

// An Exporter counts the requests of a gateway, and answers scrapes and health probes. Any goroutine may call its methods.
type Exporter struct {
	collector       Collector
	backends, cache *table
}

// New returns an Exporter. All those of a program and of its prefork workers have the same counts, so none are
// lost at a reload. It fails in a prefork worker on Windows, which cannot share memory.
func New() (*Exporter, error) {
	const prefix = defaultNamespace + "_"
	requests, requestsErr := openTable(prefix, defaultBuckets, 0)
	backends, backendsErr := openTable(prefix+backendDuration.Name, defaultBuckets, 0)
	cache, cacheErr := openTable(prefix+cacheRequests.Name, nil, 0)
	if err := cmp.Or(requestsErr, backendsErr, cacheErr); err != nil {
		return nil, err
	}
	return &Exporter{Collector{prefix, requests}, backends, cache}, nil
}

// Wrap counts each request for next when its response has ended, under the given route, or under its router's
// pattern if that is empty. route must be no peer's text. A request should pass through one Wrap only.
func (e *Exporter) Wrap(route string, next brisk.RequestHandler) brisk.RequestHandler {
	observe := func(o *brisk.Outcome) { e.observe(cmp.Or(route, o.Pattern), o) }
	return func(ctx *brisk.RequestCtx) {
		ctx.OnEnd(observe)
		next(ctx)
	}
}

func (e *Exporter) observe(route string, o *brisk.Outcome) {
	e.collector.observe(route, o)
	if o.Backend != "" {
		e.backends.add("-", o.Status, o.Backend, o.BackendDuration, 0)
	}
	if o.Cache != "" {
		e.cache.add(o.Cache, 0, route, 0, 0)
	}
}

// Handler answers GET /metrics, /livez and /readyz, for a listener of their own. /readyz gets 503 once draining
// is closed, or the handler's own server shuts down. Serve it with a Server that stops after the others have drained.
func (e *Exporter) Handler(draining <-chan struct{}) brisk.RequestHandler {
	return middleware.Health(middleware.HealthConfig{Draining: draining})(func(ctx *brisk.RequestCtx) {
		if string(ctx.Path()) != "/metrics" || !ctx.IsGet() && !ctx.IsHead() {
			ctx.Error("This port answers GET /metrics, /livez and /readyz.\n", brisk.StatusNotFound)
			return
		}
		samples, err := e.collect()
		if err != nil {
			ctx.Error(err.Error()+"\n", brisk.StatusInternalServerError)
			return
		}
		ctx.Success(textContentType, appendText(nil, e.collector.Prefix, samples))
	})
}

func (e *Exporter) collect() ([]Sample, error) {
	samples, err := e.collector.Collect()
	for _, t := range e.backends.totals() {
		samples = append(samples, t.histogram(backendDuration, t.labels[1:]))
	}
	for _, t := range e.cache.totals() {
		samples = append(samples, Sample{Family: cacheRequests, Labels: slices.Delete(t.labels, 1, 2), Value: float64(t.count)})
	}
	return samples, err
}

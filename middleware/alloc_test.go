//go:build !race && !briskdebug

package middleware_test

import (
	"io"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/memconn"
	"github.com/brisk/brisk/middleware"
)

// allocations counts those of a served request.
func allocations(t *testing.T, h brisk.RequestHandler) float64 {
	pipe := memconn.NewPipeConns()
	defer pipe.Close()
	go brisk.ServeConn(pipe.Conn2(), h)
	request, response := []byte("POST / HTTP/1.1\r\nHost: a\r\nSec-Fetch-Site: same-origin\r\n\r\n"), make([]byte, 4096)
	return testing.AllocsPerRun(200, func() {
		pipe.Conn1().Write(request)
		if _, err := io.ReadAtLeast(pipe.Conn1(), response, 1); err != nil {
			t.Fatal(err)
		}
	})
}

func TestAnAccessLogWithAnOutputDoesNotAllocate(t *testing.T) {
	for _, format := range []middleware.LogFormat{middleware.LogText, middleware.LogJSON, middleware.LogCombined} {
		config := middleware.AccessLogConfig{Output: io.Discard, Format: format, Query: true}
		write, outcome := middleware.AccessLogFunc(config), fullOutcome("é \"\xff")
		equal(t, "allocations of a line", testing.AllocsPerRun(100, func() { write(outcome) }), 0)
		equal(t, "allocations of a request", allocations(t, middleware.AccessLog(config)(func(ctx *brisk.RequestCtx) {
			exchange.Of(ctx).NoteBackend("b", 1)
			exchange.Of(ctx).NoteCache("miss")
		})), 0)
	}
}

func TestTheUsualMiddlewareAndOnEndDoNotAllocate(t *testing.T) {
	observe := func(*brisk.Outcome) {}
	h := middleware.Wrap(func(ctx *brisk.RequestCtx) { ctx.OnEnd(observe) },
		middleware.Health(middleware.HealthConfig{}),
		middleware.RequestID(middleware.RequestIDConfig{TrustIncoming: true}),
		middleware.SecurityHeaders(middleware.SecurityHeadersConfig{}),
		middleware.CORS(middleware.CORSConfig{}),
		middleware.CrossOriginProtection(middleware.CrossOriginConfig{}),
	)
	equal(t, "allocations", allocations(t, h), 0)
}

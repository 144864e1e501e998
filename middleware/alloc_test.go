//go:build !race && !briskdebug

package middleware_test

import (
	"io"
	"testing"

	"github.com/brisk/brisk"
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

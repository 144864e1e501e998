//go:build !race && !briskdebug

package middleware_test

import (
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
)

func TestRequestIDDoesNotAllocate(t *testing.T) {
	h := middleware.RequestID(middleware.RequestIDConfig{})(func(*brisk.RequestCtx) {})
	ctx := new(brisk.RequestCtx)
	if n := testing.AllocsPerRun(100, func() { h(ctx); ctx.Request.Reset(); ctx.Response.Reset() }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

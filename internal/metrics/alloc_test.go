//go:build !race && !briskdebug

package metrics

import (
	"testing"

	"github.com/brisk/brisk"
)

func TestCountingDoesNotAllocate(t *testing.T) {
	e, ctx := must(New()), new(brisk.RequestCtx)
	outcome := &brisk.Outcome{Method: []byte("PUT"), Status: 200, Backend: "b:1", Cache: "miss"}
	handler := e.Wrap("/users/", func(*brisk.RequestCtx) {})
	if n := testing.AllocsPerRun(100, func() { handler(ctx); e.observe("/users/", outcome) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

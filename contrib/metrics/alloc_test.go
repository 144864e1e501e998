//go:build !race && !briskdebug

package metrics

import (
	"testing"

	"github.com/brisk/brisk"
)

func TestCountingDoesNotAllocate(t *testing.T) {
	c, outcome := must(New(freshConfig())), &brisk.Outcome{Method: []byte("PUT"), Pattern: "/users/{id}", Status: 200}
	handler, ctx := c.Wrap(func(*brisk.RequestCtx) {}), new(brisk.RequestCtx)
	if n := testing.AllocsPerRun(100, func() { handler(ctx); c.table.observe(outcome) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

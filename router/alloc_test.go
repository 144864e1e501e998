//go:build !race && !briskdebug

package router

import (
	"fmt"
	"testing"

	"github.com/brisk/brisk"
)

func TestRoutingDoesNotAllocate(t *testing.T) {
	r, found := New(), 0
	read := func(ctx *brisk.RequestCtx) {
		if Param(ctx, "id") == "a b" || string(ParamBytes(ctx, "id")) == "42" && Pattern(ctx) != "" {
			found++
		}
	}
	api := r.Group("/api", func(next brisk.RequestHandler) brisk.RequestHandler { return next })
	for i := range 50 {
		for _, pattern := range []string{"GET /things%d", "GET /things%d/{id}", "PUT /things%d/{id}/parts/{part}", "/things%d/{id}/files/"} {
			api.Handle(fmt.Sprintf(pattern, i), read)
		}
	}
	r.Handle("a.test/hosted/{id}", read)
	for _, request := range [][2]string{
		{"GET", "/api/things7/42"}, {"HEAD", "/api/things49/a%20b?x"}, {"PUT", "/api/things0/42/parts/1"},
		{"POST", "/api/things3/42/files/.a/b"}, {"GET", "/hosted/42"},
	} {
		var ctx brisk.RequestCtx
		found = 0
		n := testing.AllocsPerRun(100, func() {
			ctx.Request.Reset()
			ctx.Request.Header.SetMethod(request[0])
			ctx.Request.Header.SetHost("a.test:80")
			ctx.Request.SetRequestURI(request[1])
			r.Serve(&ctx)
		})
		if n != 0 || found != 101 {
			t.Errorf("%s: %v allocations, and found %d times", request, n, found)
		}
	}
}

func TestTypedParametersDoNotAllocate(t *testing.T) {
	r, sum := New(), 0
	r.HandleErr("/{id}", func(ctx *brisk.RequestCtx) error {
		id, _ := ParamAs[int](ctx, "id")
		n, err := QueryOr(ctx, "n", 0)
		sum = id + n
		return err
	})
	var ctx brisk.RequestCtx
	ctx.Request.SetRequestURI("/40?n=2")
	if allocs := testing.AllocsPerRun(10, func() { r.Serve(&ctx) }); allocs != 0 || sum != 42 {
		t.Errorf("%v allocations, and the sum is %d", allocs, sum)
	}
}

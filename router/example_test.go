package router_test

import (
	"fmt"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/router"
)

func Example() {
	r := router.New()
	api := r.Group("/api")
	api.Handle("GET /users/{id}", func(ctx *brisk.RequestCtx) {
		fmt.Println(router.Pattern(ctx), "with", router.Param(ctx, "id"))
	})

	var ctx brisk.RequestCtx // a Server with Handler: r.Serve would make this
	ctx.Request.SetRequestURI("http://example.com/api/users/Ada%20L")
	r.Serve(&ctx)
	// Output: GET /api/users/{id} with Ada L
}

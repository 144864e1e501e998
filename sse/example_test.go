package sse_test

import (
	"fmt"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/sse"
)

func ExampleServe() {
	handler := func(ctx *brisk.RequestCtx) {
		sse.Serve(ctx, func(s *sse.Stream) {
			_ = s.Send(sse.Event{Name: "poem", ID: "1", Data: "two\nlines"}) // it is the last anyway
		})
	}

	var ctx brisk.RequestCtx
	handler(&ctx)
	fmt.Printf("%s", ctx.Response.Body())
	// Output:
	// event: poem
	// id: 1
	// data: two
	// data: lines
}

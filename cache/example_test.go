package cache_test

import (
	"fmt"
	"log"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cache"
)

func Example() {
	responses, err := cache.New(cache.Config{MaxBytes: 256 << 20})
	if err != nil {
		log.Fatal(err)
	}
	defer responses.Close()
	handler := responses.Wrap(func(ctx *brisk.RequestCtx) {
		ctx.Response.Header.Set("Cache-Control", "max-age=60")
		ctx.SetBodyString("the news")
	})

	visit := func() {
		var req brisk.Request
		req.Header.SetHost("example.com")
		req.Header.SetRequestURI("/news")
		var ctx brisk.RequestCtx
		ctx.Init(&req, nil, nil)
		handler(&ctx)
		fmt.Printf("%s\n", ctx.Response.Header.Peek("Cache-Status"))
	}
	visit()
	visit()
	if err := responses.Purge("http://example.com/news"); err != nil {
		log.Fatal(err)
	}
	visit()
	// Output:
	// brisk; fwd=miss; stored
	// brisk; hit
	// brisk; fwd=miss; stored
}

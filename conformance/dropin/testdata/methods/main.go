// Command methods calls small methods and iterators, for a test to see what the compiler makes of them.
package main

import "github.com/valyala/fasthttp"

func handle(ctx *fasthttp.RequestCtx) {
	size := len(ctx.Method()) + len(ctx.Request.Header.Protocol())
	for name := range ctx.Request.Header.AllInOrder() {
		size += len(name)
	}
	for name := range ctx.QueryArgs().All() {
		size += len(name)
	}
	for name := range ctx.Response.Header.All() {
		size += len(name)
	}
	ctx.Response.Header.Set("Name", "value")
	ctx.SetStatusCode(size)
}

var handler fasthttp.RequestHandler

func main() { handler = handle }

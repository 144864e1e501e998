// Package brisk is an HTTP server and client for services where every microsecond and byte counts.
// It has the API of fasthttp.
//
//	brisk.ListenAndServe("localhost:8080", func(ctx *brisk.RequestCtx) {
//		ctx.SetBodyString("Hello, World!")
//	})
//
// One rule makes the speed possible: a [RequestCtx], and every byte slice that it hands out, is
// reused once its handler has returned. Copy what must live longer. The build tag briskdebug
// turns a breach of that rule into a panic.
//
// A program needs only this import. The types of packages message and client, and the functions of
// package compress, appear here under the same names; their methods are documented there.
// The package may import those three, hook and the internal packages below it.
package brisk

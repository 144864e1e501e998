package brisktest_test

import (
	"bufio"
	"fmt"
	"strings"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
)

func describe(ctx *brisk.RequestCtx) {
	text := fmt.Sprintf("%s %s %s %s", ctx.Method(), ctx.URI(), ctx.Request.Header.Peek("Accept"), ctx.FormValue("a"))
	ctx.SetBodyStreamWriter(func(w *bufio.Writer) { w.WriteString(text) })
}

func TestResponsesAreWhatAClientWouldGet(t *testing.T) {
	const form = "Content-Type: application/x-www-form-urlencoded"
	for want, resp := range map[string]*brisk.Response{
		"200 GET http://example.test/?a=1 text/html 1": brisktest.Get(t, describe, "/?a=1", "Accept: text/html"),
		"200 PUT http://other.test/x  2":               brisktest.Call(t, describe, "PUT", "http://other.test/x", "a=2", form),
		"200 ":                                         brisktest.Call(t, describe, "HEAD", "/", ""),
		"413 Request body too large":                   brisktest.Call(t, describe, "POST", "/", strings.Repeat("x", 9<<20)),
		"500 Internal Server Error":                    brisktest.Get(t, func(*brisk.RequestCtx) { panic("on purpose") }, "/"),
	} {
		if got := fmt.Sprintf("%d %s", resp.StatusCode(), resp.Body()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func ExampleGet() {
	var t testing.T // in a test, its own
	resp := brisktest.Get(&t, func(ctx *brisk.RequestCtx) { ctx.Write(ctx.QueryArgs().Peek("name")) }, "/?name=Ada")
	fmt.Println(resp.StatusCode(), string(resp.Body()))
	// Output: 200 Ada
}

//go:build briskdebug

package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brisk/brisk"
)

func panicOf(f func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	f()
	return ""
}

type hoard struct {
	ctx   *brisk.RequestCtx
	bytes [][]byte
}

func (h *hoard) keepEverything(ctx *brisk.RequestCtx) {
	if ctx.IsPost() {
		ctx.SetBodyString("secret")
		h.ctx, h.bytes = ctx, [][]byte{
			ctx.Path(), ctx.PostBody(), ctx.QueryArgs().Peek("q"), ctx.Request.Header.Peek("X"), ctx.Response.Body(),
		}
	}
}

func TestKeptContextIsAClearFailure(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		var kept hoard
		s := tr.handle(t, kept.keepEverything)
		s.ask(post("/secret?q=secret", "secret", "X: secret")).is(200, "secret")
		s.awaitNoConns()

		for _, b := range kept.bytes {
			if len(b) == 0 || strings.Contains(string(b), "secret") {
				t.Errorf("old bytes are %q", b)
			}
		}
		ctx := kept.ctx
		for _, use := range []func(){
			func() { ctx.Path() }, func() { ctx.Method() }, func() { ctx.RemoteIP() }, func() { ctx.UserValue("k") },
			func() { ctx.SetUserValue("k", 1) }, func() { ctx.WriteString("x") }, func() { ctx.SetStatusCode(500) },
			func() { ctx.Request.Body() }, func() { ctx.Request.Header.Peek("X") }, func() { ctx.Response.Header.Set("X", "y") },
		} {
			text := panicOf(use)
			if !strings.Contains(text, `"POST /secret?q=secret"`) || !strings.Contains(text, "keepEverything") {
				t.Errorf("the panic is %q", text)
			}
		}
	})
}

package test

import (
	"fmt"
	"testing"

	"github.com/brisk/brisk"
)

func TestAReceivedPathNeverNamesAHost(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, func(ctx *brisk.RequestCtx) { fmt.Fprintf(ctx, "%q %s", ctx.Host(), ctx.Path()) })
		s.dial().send("GET //admin/secret HTTP/1.0\r\n\r\n").reply().is(200, `"" /admin/secret`)
		s.dial().send("GET //admin/secret HTTP/1.1\r\nHost:\r\n\r\n").reply().is(200, `"" /admin/secret`)
	})
	var own brisk.Request
	own.SetRequestURI("//example.test/a")
	equal(t, "the host of a client's request", string(own.Host()), "example.test")
}

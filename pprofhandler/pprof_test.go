package pprofhandler_test

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/pprofhandler"
)

func serve(target, body string) *brisk.Response {
	var ctx brisk.RequestCtx
	ctx.Request.SetRequestURI("/debug/pprof" + target)
	if body != "" {
		ctx.Request.Header.SetMethod(brisk.MethodPost)
		ctx.Request.SetBodyString(body)
	}
	pprofhandler.PprofHandler(&ctx)
	return &ctx.Response
}

func TestEveryEndpointAnswers(t *testing.T) {
	const gzipMagic, binary = "\x1f\x8b", "application/octet-stream"
	for _, c := range []struct {
		target            string
		status            int
		contentType, text string
	}{
		{"", 200, "text/html", "goroutine"},
		{"/", 200, "text/html", "goroutine"},
		{"/goroutine?debug=1", 200, "text/plain", "TestEveryEndpointAnswers"},
		{"/heap", 200, binary, gzipMagic},
		{"/allocs?seconds=1", 200, binary, gzipMagic},
		{"/profile?seconds=1", 200, binary, gzipMagic},
		{"/trace?seconds=0.01", 200, binary, "go 1."},
		{"/cmdline", 200, "text/plain", os.Args[0]},
		{"/nothing", 404, "text/plain", "Unknown profile"},
		{"/heap/", 404, "", ""},
		{"/profile?seconds=601", 400, "text/plain", "at most 600"},
		{"/trace?seconds=Inf", 400, "text/plain", "at most 600"},
	} {
		resp := serve(c.target, "")
		if resp.StatusCode() != c.status || !bytes.HasPrefix(resp.Header.ContentType(), []byte(c.contentType)) ||
			!bytes.Contains(resp.Body(), []byte(c.text)) {
			t.Errorf("%q: %d, %s, %.60q", c.target, resp.StatusCode(), resp.Header.ContentType(), resp.Body())
		}
	}
}

func TestPostedAddressesAreNamed(t *testing.T) {
	resp := serve("/symbol", fmt.Sprintf("%#x", reflect.ValueOf(serve).Pointer()))
	if !strings.Contains(string(resp.Body()), "pprofhandler_test.serve") {
		t.Errorf("got %q", resp.Body())
	}
}

func ExamplePprofHandler() {
	handler := func(ctx *brisk.RequestCtx) {
		if bytes.HasPrefix(ctx.Path(), []byte("/debug/pprof/")) {
			pprofhandler.PprofHandler(ctx)
			return
		}
		ctx.NotFound()
	}

	var ctx brisk.RequestCtx
	ctx.Request.SetRequestURI("/debug/pprof/goroutine?debug=1")
	handler(&ctx)
	fmt.Printf("%.17s\n", ctx.Response.Body())
	// Output: goroutine profile
}

// Package pprofhandler serves the runtime's profiles to "go tool pprof" and "go tool trace".
//
// It is apart from brisk because it builds on net/http/pprof, the only source of delta profiles,
// and importing that adds /debug/pprof/ to http.DefaultServeMux. It imports only the standard library and brisk.
package pprofhandler

import (
	"bytes"
	"net/http"
	"net/http/pprof"
	"strconv"
	"strings"

	"github.com/brisk/brisk"
)

const (
	prefix = "/debug/pprof/"

	// maxSeconds bounds a recording, which is held in memory until it ends.
	maxSeconds = 600
)

var special = map[string]http.HandlerFunc{
	"cmdline": pprof.Cmdline,
	"profile": pprof.Profile,
	"symbol":  pprof.Symbol,
	"trace":   pprof.Trace,
}

// PprofHandler answers the paths under /debug/pprof/ as net/http/pprof does, and any other with the index.
// A recording lasts at most 600 seconds, and ends early if the peer leaves.
//
// Profiles show a program's insides and slow it down, so serve them only to those who may have them.
func PprofHandler(ctx *brisk.RequestCtx) {
	path := string(ctx.Path())
	name, isProfile := strings.CutPrefix(path, prefix)
	if isProfile && strings.HasSuffix(name, "/") {
		ctx.SetStatusCode(brisk.StatusNotFound)
		return
	}
	r, err := http.NewRequestWithContext(ctx.Context(), string(ctx.Method()), "/", bytes.NewReader(ctx.PostBody()))
	if err != nil {
		ctx.Error("brisk: bad request method", brisk.StatusBadRequest)
		return
	}
	r.URL.Path, r.URL.RawQuery = path, string(ctx.URI().QueryString())
	if seconds, _ := strconv.ParseFloat(r.FormValue("seconds"), 64); seconds > maxSeconds {
		ctx.Error("brisk: seconds must be at most "+strconv.Itoa(maxSeconds), brisk.StatusBadRequest)
		return
	}

	serve, ok := special[name]
	if !ok {
		serve = pprof.Index // which also serves the named profiles
	}
	w := &responseWriter{ctx, http.Header{}} // a pointer, because the tracer compares its writers
	serve(w, r)
	for name := range w.header {
		ctx.Response.Header.Set(name, w.header.Get(name))
	}
}

type responseWriter struct {
	*brisk.RequestCtx
	header http.Header
}

func (w *responseWriter) Header() http.Header    { return w.header }
func (w *responseWriter) WriteHeader(status int) { w.SetStatusCode(status) }

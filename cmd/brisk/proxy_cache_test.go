package main

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
)

func TestProxyCachesOnlyWhenAskedTo(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	s := backend(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=600")
		fmt.Fprint(w, "call ", calls.Add(1))
	})
	caching := startServer(t, "", "proxy", "-to", s.URL, "-cache", "1MB")
	get(t, caching.url).is(t, 200, "call 1")
	get(t, caching.url).is(t, 200, "call 1")
	plain := startServer(t, "", "proxy", "-to", s.URL)
	get(t, plain.url).is(t, 200, "call 2")
	get(t, plain.url).is(t, 200, "call 3")
}

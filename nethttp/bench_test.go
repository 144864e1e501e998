package nethttp_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"runtime"
	"testing"
)

func newItemMux() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /items/{id}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(&struct{ ID string }{r.PathValue("id")})
	})
	return mux
}

const itemRequest = "GET /items/42 HTTP/1.1\r\nHost: example.test\r\nUser-Agent: bench/1.0\r\nAccept: application/json\r\nX-Request-Id: 7f3a9c1e5b2d4860\r\n\r\n"

// itemCaller returns a function that makes n requests, one at a time, and allocates nothing.
func itemCaller(tb testing.TB, r rig) func(n int) {
	s, ln := r.newServer(&http.Server{Handler: newItemMux()}), r.listen()
	go s.Serve(ln)
	c := must(net.Dial("tcp", ln.Addr().String()))
	tb.Cleanup(func() { c.Close(); s.Close() })
	request, response := []byte(itemRequest), make([]byte, len("HTTP/1.1 200 OK\r\nDate: Mon, 02 Jan 2006 15:04:05 GMT\r\n"+
		"Content-Type: application/json\r\nContent-Length: 12\r\n\r\n{\"ID\":\"42\"}\n"))
	return func(n int) {
		for range n {
			c.Write(request)
			if _, err := io.ReadFull(c, response); err != nil || !bytes.HasSuffix(response, []byte("\"42\"}\n")) {
				tb.Fatalf("got %q", response)
			}
		}
	}
}

func BenchmarkServeMux(b *testing.B) {
	for _, r := range []rig{standard, engine} {
		b.Run(string(r), func(b *testing.B) {
			b.ReportAllocs()
			itemCaller(b, r)(b.N)
		})
	}
}

func TestARequestTakesFewerThanHalfOfNetHTTPsAllocations(t *testing.T) {
	if !countsAllocations {
		t.Skip("this build allocates more")
	}
	count := func(r rig) uint64 {
		const requests = 200
		call := itemCaller(t, r)
		call(10)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		call(requests)
		runtime.ReadMemStats(&after)
		return (after.Mallocs - before.Mallocs) / requests
	}
	if theirs, ours := count(standard), count(engine); 2*ours >= theirs {
		t.Errorf("%d allocations a request, and net/http makes %d", ours, theirs)
	}
}

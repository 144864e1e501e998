//go:build linux

// Command std is httputil.ReverseProxy, tuned to keep its connections and reuse its buffers.
package main

import (
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"

	"github.com/brisk/brisk/bench/workload"
)

const bufferSize = 32 << 10

type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }

func main() {
	workload.Main(func() error {
		backend := &url.URL{Scheme: "http", Host: *workload.Backend}
		return http.Serve(workload.Listen(), &httputil.ReverseProxy{
			Rewrite: func(r *httputil.ProxyRequest) {
				r.Out.URL.Scheme, r.Out.URL.Host = backend.Scheme, backend.Host
				r.SetXForwarded()
			},
			Transport:  &http.Transport{MaxIdleConnsPerHost: 1000, DisableCompression: true},
			BufferPool: new(buffers),
			ErrorLog:   log.New(io.Discard, "", 0), // the load ends with requests under way
		})
	})
}

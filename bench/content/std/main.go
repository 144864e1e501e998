//go:build linux

// Command std serves files and compressed JSON on net/http.
package main

import (
	"compress/gzip"
	"net/http"
	"sync"

	"github.com/brisk/brisk/bench/workload"
)

var (
	document    = workload.JSON()
	compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
)

func compressed(w http.ResponseWriter) {
	w.Header().Set("Content-Type", workload.JSONType)
	w.Header().Set("Content-Encoding", "gzip")
	w.Header().Set("Vary", "Accept-Encoding")
	z := compressors.Get().(*gzip.Writer)
	defer compressors.Put(z)
	z.Reset(w)
	_, _ = z.Write(document) // the load generator reports what fails to arrive
	z.Close()
}

func main() {
	workload.Main(func() error {
		files := http.FileServer(http.Dir(*workload.Dir))
		return http.Serve(workload.Listen(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Server", workload.ServerName)
			if r.URL.Path == "/json" {
				compressed(w)
			} else {
				files.ServeHTTP(w, r)
			}
		}))
	})
}

//go:build linux

// Command std is the hello program over HTTP/2, on net/http.
package main

import (
	"fmt"
	"io"
	"net/http"
	"runtime"

	"github.com/brisk/brisk/bench/workload"
)

var (
	serverName = []string{workload.ServerName}
	textType   = []string{workload.TextType}

	serveFiles = workload.Flags.Bool("files", false, "serve the files in -dir")
	files      http.Handler
)

func handle(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/allocations" {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		fmt.Fprint(w, stats.Mallocs)
		return
	}
	w.Header()["Server"], w.Header()["Content-Type"] = serverName, textType
	if files != nil {
		files.ServeHTTP(w, r)
		return
	}
	_, _ = io.WriteString(w, workload.Hello) // the load generator reports what fails to arrive
}

func main() {
	server := &http.Server{Handler: http.HandlerFunc(handle), Protocols: new(http.Protocols)}
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	workload.Main(func() error {
		if *serveFiles {
			files = http.FileServer(http.Dir(*workload.Dir))
		}
		if *workload.Transport == "tls" {
			server.TLSConfig = workload.TLSConfig()
			return server.ServeTLS(workload.Listen(), "", "")
		}
		return server.Serve(workload.Listen())
	})
}

//go:build linux

// Command std is the overload program on net/http. Like the others, it has a body whole before it answers.
package main

import (
	"io"
	"net/http"

	"github.com/brisk/brisk/bench/workload"
)

func handle(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/starts":
		_, _ = w.Write(workload.Starts()) // the driver reports what fails to arrive
		return
	case "/compute":
		workload.Compute(r.URL.RawQuery, func() bool { return r.Context().Err() != nil })
	case "/upload":
		if _, err := io.ReadFull(r.Body, make([]byte, min(max(r.ContentLength, 0), 4<<20))); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
	}
	_, _ = io.WriteString(w, workload.Hello) // the driver reports what fails to arrive
}

func main() {
	server := &http.Server{Handler: http.HandlerFunc(handle), Protocols: new(http.Protocols)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	workload.Main(func() error { return server.Serve(workload.Listen()) })
}

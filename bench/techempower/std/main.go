//go:build linux

// Command std answers TechEmpower's plaintext and JSON tests on net/http.
package main

import (
	"io"
	"net/http"

	"github.com/brisk/brisk/bench/workload"
)

var (
	serverName = []string{workload.ServerName}
	textType   = []string{workload.TextType}
	jsonType   = []string{workload.JSONType}
)

func handle(w http.ResponseWriter, r *http.Request) {
	w.Header()["Server"] = serverName
	switch r.URL.Path {
	case "/plaintext":
		w.Header()["Content-Type"] = textType
		_, _ = io.WriteString(w, workload.Hello) // the load generator reports what fails to arrive
	case "/json":
		w.Header()["Content-Type"] = jsonType
		_, _ = w.Write(workload.NewMessageJSON())
	default:
		http.NotFound(w, r)
	}
}

func main() {
	workload.Main(func() error { return http.Serve(workload.Listen(), http.HandlerFunc(handle)) })
}

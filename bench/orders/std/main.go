//go:build linux

// Command std is the orders program on net/http.
package main

import (
	"bytes"
	"io"
	"net/http"
	"sync"

	"github.com/brisk/brisk/bench/workload"
)

var (
	serverName = []string{workload.ServerName}
	textType   = []string{workload.TextType}
	jsonType   = []string{workload.JSONType}
	bodies     = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

func handle(w http.ResponseWriter, r *http.Request) {
	w.Header()["Server"] = serverName
	if r.Method == http.MethodPost && r.URL.Path == "/orders" {
		placeOrder(w, r)
		return
	}
	workload.Delay(r.URL.Path)
	w.Header()["Content-Type"] = textType
	_, _ = io.WriteString(w, workload.Hello) // the load generator reports what fails to arrive
}

func placeOrder(w http.ResponseWriter, r *http.Request) {
	body := bodies.Get().(*bytes.Buffer)
	defer bodies.Put(body)
	body.Reset()
	if _, err := body.ReadFrom(r.Body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	status, answer := workload.PlaceOrder(r.Header.Get("Authorization"), body.Bytes())
	w.Header()["Content-Type"] = jsonType
	w.WriteHeader(status)
	_, _ = w.Write(answer)
}

func main() {
	server := &http.Server{Handler: http.HandlerFunc(handle)}
	workload.Main(func() error {
		if *workload.Transport == "tls" {
			server.TLSConfig = workload.TLSConfig()
			return server.ServeTLS(workload.Listen(), "", "")
		}
		return server.Serve(workload.Listen())
	})
}

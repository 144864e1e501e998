//go:build linux

// Command quicgo is the hello program over HTTP/3, on quic-go's own server. It tells its allocations over TCP.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"runtime"

	"github.com/quic-go/quic-go/http3"

	"github.com/brisk/brisk/bench/workload"
)

var (
	serverName = []string{workload.ServerName}
	textType   = []string{workload.TextType}
)

func handle(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/allocations" {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		fmt.Fprint(w, stats.Mallocs)
		return
	}
	w.Header()["Server"], w.Header()["Content-Type"] = serverName, textType
	_, _ = io.WriteString(w, workload.Hello) // the load generator reports what fails to arrive
}

func main() {
	workload.Main(func() error {
		conn, err := net.ListenPacket("udp4", *workload.Addr)
		if err != nil {
			return err
		}
		handler := http.HandlerFunc(handle)
		go func() { log.Fatal((&http3.Server{Handler: handler, TLSConfig: workload.TLSConfig()}).Serve(conn)) }()
		return (&http.Server{Handler: handler, TLSConfig: workload.TLSConfig()}).ServeTLS(workload.Listen(), "", "")
	})
}

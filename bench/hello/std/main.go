//go:build linux

// Command std is the hello program on net/http.
package main

import (
	"bytes"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/brisk/brisk/bench/workload"
)

var (
	serverName = []string{workload.ServerName}
	textType   = []string{workload.TextType}
	bodies     = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

func handle(w http.ResponseWriter, r *http.Request) {
	w.Header()["Server"], w.Header()["Content-Type"] = serverName, textType
	switch r.URL.Path {
	case "/sleep":
		time.Sleep(workload.SleepTime)
	case "/spin":
		workload.Spin()
	case "/collect":
		workload.ReleaseMemory()
	case "/echo":
		echo(w, r)
		return
	}
	_, _ = io.WriteString(w, workload.Hello) // the load generator reports what fails to arrive
}

func echo(w http.ResponseWriter, r *http.Request) {
	body := bodies.Get().(*bytes.Buffer)
	defer bodies.Put(body)
	body.Reset()
	if _, err := body.ReadFrom(r.Body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Length", strconv.Itoa(body.Len()))
	_, _ = body.WriteTo(w)
}

func main() {
	server := &http.Server{Handler: http.HandlerFunc(handle)}
	workload.Main(func() error {
		switch *workload.Transport {
		case "memory":
			conns := make(feed)
			go func() { log.Fatal(server.Serve(conns)) }()
			return workload.InMemory(conns.serve)
		case "tls":
			server.TLSConfig = workload.TLSConfig()
			return server.ServeTLS(workload.Listen(), "", "")
		}
		return server.Serve(workload.Listen())
	})
}

// A feed is a listener that stands in for ServeConn, which net/http lacks.
type feed chan net.Conn

func (f feed) Accept() (net.Conn, error) { return <-f, nil }
func (feed) Close() error                { return nil }
func (feed) Addr() net.Addr              { return &net.TCPAddr{} }

func (f feed) serve(c net.Conn) error {
	watched := &watchedConn{Conn: c}
	watched.open.Add(1)
	f <- watched
	watched.open.Wait()
	return nil
}

type watchedConn struct {
	net.Conn
	open sync.WaitGroup
}

func (c *watchedConn) Close() error {
	c.open.Done()
	return nil
}

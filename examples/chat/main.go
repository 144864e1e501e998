// Command chat is a chat room in the browser. Messages travel over a WebSocket, and
// notices of who comes and goes as server-sent events. Open the address that it prints.
package main

import (
	"context"
	"embed"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/hub"
	"github.com/brisk/brisk/router"
)

//go:embed page
var page embed.FS

func newHandler() brisk.RequestHandler {
	room, files := room{hub.New(hub.Config{History: 200})}, &brisk.FS{FS: page, Root: "page", IndexNames: []string{"index.html"}}
	serveFile := files.NewRequestHandler()
	r := router.New()
	r.Handle("GET /socket", room.join)
	r.Handle("GET /notices", room.streamNotices)
	r.Handle("GET /favicon.ico", func(ctx *brisk.RequestCtx) { ctx.SetStatusCode(brisk.StatusNoContent) })
	r.Handle("GET /", func(ctx *brisk.RequestCtx) {
		serveFile(ctx)
		ctx.Response.Header.Set(brisk.HeaderContentSecurityPolicy, "default-src 'self'")
	})
	return r.Serve
}

func main() {
	addr := flag.String("addr", "localhost:8080", "the address to listen on")
	flag.Parse()
	if err := serve(*addr); err != nil {
		log.Fatal(err)
	}
}

func serve(addr string) error {
	ln, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	stopping, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Printf("http://%s/\n", ln.Addr())

	server, failed := &brisk.Server{Handler: newHandler()}, make(chan error, 1)
	go func() { failed <- server.Serve(ln) }()
	select {
	case err := <-failed:
		return err
	case <-stopping.Done():
	}
	// This closes each WebSocket with "going away", and ends each event stream.
	patience, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return server.ShutdownWithContext(patience)
}

// Command hello greets whoever asks, until Ctrl-C.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/brisk/brisk"
)

func main() {
	addr := flag.String("addr", "localhost:8080", "the `host:port` to listen on")
	flag.Parse()

	ln, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatalf("%v\nChoose another address with -addr.", err)
	}
	fmt.Printf("Serving on http://%s\n", ln.Addr())

	server := &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
		ctx.SetBodyString("Hello, World!\n")
	}}
	go func() {
		if err := server.Serve(ln); err != nil {
			log.Fatal(err)
		}
	}()

	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	<-interrupted.Done()
	stop()
	if err := server.Shutdown(); err != nil {
		log.Fatal(err)
	}
}

// Command hello serves one request to itself, and prints the answer. A test changes its import to brisk's.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"

	"github.com/valyala/fasthttp"
)

func main() {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go fasthttp.Serve(ln, func(ctx *fasthttp.RequestCtx) { fmt.Fprintf(ctx, "%T %s", ctx, ctx.Path()) })
	resp, err := http.Get("http://" + ln.Addr().String() + "/hello")
	if err != nil {
		log.Fatal(err)
	}
	io.Copy(os.Stdout, resp.Body)
}

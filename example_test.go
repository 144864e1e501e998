package brisk_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"time"

	"github.com/brisk/brisk"
)

// listen returns a listener on a free port of this machine.
func listen() net.Listener {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	return ln
}

// fetch serves one GET with handler, and prints the response.
func fetch(handler brisk.RequestHandler) {
	server, ln := &brisk.Server{Handler: handler}, listen()
	go server.Serve(ln)
	defer server.Shutdown()
	status, body, err := brisk.Get(nil, "http://"+ln.Addr().String()+"/?name=Ada")
	fmt.Println(status, string(body), err)
}

func ExampleServer() {
	server := &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
		fmt.Fprintf(ctx, "Hello, %s!", ctx.QueryArgs().Peek("name"))
	}}
	ln := listen()
	go server.Serve(ln)

	_, body, _ := brisk.Get(nil, "http://"+ln.Addr().String()+"/?name=Ada")
	fmt.Println(string(body))

	deadline, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	fmt.Println(server.ShutdownWithContext(deadline), server.Stats().Requests)
	// Output:
	// Hello, Ada!
	// <nil> 1
}

func ExampleServer_ServeTLSEmbed() {
	cert, key, _ := brisk.GenerateTestCertificate("127.0.0.1")
	server := &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
		ctx.SetBodyString(tls.VersionName(ctx.TLSConnectionState().Version))
	}}
	ln := listen()
	go server.ServeTLSEmbed(ln, cert, key)
	defer server.Shutdown()

	client := &brisk.Client{TLSConfig: &tls.Config{RootCAs: x509.NewCertPool()}}
	client.TLSConfig.RootCAs.AppendCertsFromPEM(cert)
	_, body, err := client.Get(nil, "https://"+ln.Addr().String())
	fmt.Println(string(body), err)
	// Output: TLS 1.3 <nil>
}

func ExampleRequestCtx_SetBodyStreamWriter() {
	fetch(func(ctx *brisk.RequestCtx) {
		name := string(ctx.QueryArgs().Peek("name")) // a copy, because the writer outlives the handler
		ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
			for i := range 3 {
				fmt.Fprintf(w, "%s%d;", name, i)
				if w.Flush() != nil {
					return // the peer has left
				}
			}
		})
	})
	// Output: 200 Ada0;Ada1;Ada2; <nil>
}

func ExampleTimeoutHandler() {
	slow := func(ctx *brisk.RequestCtx) {
		<-ctx.Context().Done() // as a database call would
	}
	fetch(brisk.TimeoutHandler(slow, time.Millisecond, "try later"))
	// Output: 408 try later <nil>
}

func ExampleRequestCtx_Hijack() {
	near, far := net.Pipe()
	go brisk.ServeConn(far, func(ctx *brisk.RequestCtx) {
		ctx.HijackSetNoResponse(true)
		ctx.Hijack(func(c net.Conn) { io.WriteString(c, "no longer HTTP") })
	})
	io.WriteString(near, "GET / HTTP/1.0\r\n\r\n")
	answer, _ := io.ReadAll(near)
	fmt.Println(string(answer))
	// Output: no longer HTTP
}

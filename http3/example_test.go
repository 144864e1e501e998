package http3_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log"
	"net"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/http3"
)

func ExampleListenAndServeTLS() {
	server := &brisk.Server{HTTP2: true, Handler: func(ctx *brisk.RequestCtx) { ctx.SetBodyString("hello") }}
	log.Fatal(http3.ListenAndServeTLS(server, ":443", "cert.pem", "key.pem"))
}

func ExampleTransport() {
	cert, key, err := brisk.GenerateTestCertificate("127.0.0.1")
	if err != nil {
		log.Fatal(err)
	}
	server := &brisk.Server{Handler: func(ctx *brisk.RequestCtx) { ctx.SetBody(ctx.Request.Header.Protocol()) }}
	if err := server.AppendCertEmbed(cert, key); err != nil {
		log.Fatal(err)
	}
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go http3.Serve(server, conn, nil)

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cert)
	client := &brisk.Client{Transport: &http3.Transport{Direct: true, HandshakeTimeout: 30 * time.Second}, TLSConfig: &tls.Config{RootCAs: roots}}
	_, body, err := client.Get(nil, "https://"+conn.LocalAddr().String())
	fmt.Println(string(body), err)
	// Output: HTTP/3.0 <nil>
}

package client_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/brisk/brisk/client"
	"github.com/brisk/brisk/message"
)

func greeter() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "hello from %s", r.URL.Path)
	}))
}

func ExampleGet() {
	server := greeter()
	defer server.Close()

	status, body, err := client.Get(nil, server.URL+"/here")
	fmt.Println(status, string(body), err)
	// Output: 200 hello from /here <nil>
}

func ExampleClient_DoContext() {
	server := greeter()
	defer server.Close()
	c := &client.Client{MaxResponseBodySize: 1 << 20, Decompress: true}

	req, resp := message.AcquireRequest(), message.AcquireResponse()
	defer message.ReleaseRequest(req)
	defer message.ReleaseResponse(resp)
	req.SetRequestURI(server.URL + "/there")

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err := c.DoContext(ctx, req, resp); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", resp.Body())
	// Output: hello from /there
}

func ExampleHostClient_streaming() {
	server := greeter()
	defer server.Close()
	c := &client.HostClient{Addr: server.Listener.Addr().String(), StreamResponseBody: true}

	var req message.Request
	var resp message.Response
	req.SetRequestURI("http://example.com/large")
	if err := c.Do(&req, &resp); err != nil {
		log.Fatal(err)
	}
	defer resp.CloseBodyStream()
	if _, err := io.Copy(os.Stdout, resp.BodyStream()); err != nil {
		log.Fatal(err)
	}
	// Output: hello from /large
}

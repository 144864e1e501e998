package proxy_test

import (
	"bytes"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/proxy"
)

func Example() {
	p, err := proxy.New(proxy.Config{Backends: []string{"localhost:8081", "localhost:8082"}, HealthPath: "/healthz"})
	if err != nil {
		log.Fatal(err)
	}
	server := &brisk.Server{Handler: p.Handle, StreamRequestBody: true}
	log.Fatal(server.ListenAndServe("localhost:8080"))
}

func ExampleConfig_hooks() {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Internal", "secret")
		fmt.Fprint(w, "asked for ", r.RequestURI)
	}))
	defer backend.Close()

	p, err := proxy.New(proxy.Config{
		Backends: []string{backend.URL},
		ModifyRequest: func(ctx *brisk.RequestCtx, req *brisk.Request) {
			req.SetRequestURI("/v2" + string(bytes.TrimPrefix(ctx.RequestURI(), []byte("/api"))))
		},
		ModifyResponse: func(ctx *brisk.RequestCtx) error {
			ctx.Response.Header.Del("X-Internal")
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close()

	var ctx brisk.RequestCtx
	ctx.Request.SetRequestURI("/api/files/a%2Fb")
	p.Handle(&ctx)
	fmt.Printf("%s %q\n", ctx.Response.Body(), ctx.Response.Header.Peek("X-Internal"))
	// Output: asked for /v2/files/a%2Fb ""
}

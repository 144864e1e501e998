package adaptor_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
)

func ExampleNewFastHTTPHandler() {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /users/{name}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "Hello, ", r.PathValue("name"))
	})
	handler := adaptor.NewFastHTTPHandler(mux)

	var ctx brisk.RequestCtx
	ctx.Request.SetRequestURI("/users/ada")
	handler(&ctx)
	fmt.Printf("%s\n", ctx.Response.Body())
	// Output: Hello, ada
}

func Example() {
	server := httptest.NewServer(&adaptor.HTTPHandler{Handler: func(ctx *brisk.RequestCtx) {
		fmt.Fprintf(ctx, "You asked for %s", ctx.Path())
	}})
	defer server.Close()

	client := &http.Client{Transport: &adaptor.Transport{}}
	resp, err := client.Get(server.URL + "/tea")
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	io.Copy(os.Stdout, resp.Body)
	// Output: You asked for /tea
}

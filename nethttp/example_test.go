package nethttp_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"

	"github.com/brisk/brisk/nethttp"
)

func ExampleServer() {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /users/{name}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "Hello,", r.PathValue("name"))
	})
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	server := &nethttp.Server{Handler: mux}
	go server.Serve(ln)

	resp, err := http.Get("http://" + ln.Addr().String() + "/users/ada")
	if err != nil {
		log.Fatal(err)
	}
	io.Copy(os.Stdout, resp.Body)
	resp.Body.Close()
	fmt.Println(server.Shutdown(context.Background()))
	// Output:
	// Hello, ada
	// <nil>
}

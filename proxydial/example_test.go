package proxydial_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/brisk/brisk/client"
	"github.com/brisk/brisk/proxydial"
)

func ExampleFasthttpHTTPDialer() {
	// This proxy opens the tunnel, and then plays the target too.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, rw, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
		if _, err := http.ReadRequest(rw.Reader); err == nil {
			io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\ntunnel to "+r.Host)
		}
	}))
	defer proxy.Close()

	c := &client.Client{Dial: proxydial.FasthttpHTTPDialer(proxy.URL)}
	_, body, err := c.Get(nil, "http://example.com/")
	fmt.Println(string(body), err)
	// Output: tunnel to example.com:80 <nil>
}

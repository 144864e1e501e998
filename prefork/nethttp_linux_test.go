package prefork

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/brisk/brisk/nethttp"
)

func (p program) standardServer() *nethttp.Server {
	server := &nethttp.Server{Protocols: new(http.Protocols), Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.answer(r.URL.Path)
		fmt.Fprint(w, os.Getpid())
	})}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	server.RegisterOnShutdown(func() { fmt.Println("told of the shutdown") })
	return server
}

func TestReloadOfANetHTTPServerFailsNoRequest(t *testing.T) {
	for _, version := range []int{1, 2} {
		t.Run(fmt.Sprint("HTTP", version), func(t *testing.T) {
			t.Parallel()
			s := start(t, program{Serve: "nethttp", Workers: 1})
			reloadUnderLoad(t, s, version)
			s.await("told of the shutdown", 3)
		})
	}
}

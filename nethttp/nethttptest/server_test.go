package nethttptest_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/brisk/brisk/nethttp/nethttptest"
)

func TestClientReachesTheServer(t *testing.T) {
	for want, start := range map[string]func(*nethttptest.Server){
		"HTTP/1.1 false hello": (*nethttptest.Server).Start,
		"HTTP/1.1 true hello":  (*nethttptest.Server).StartTLS,
		"HTTP/2.0 true hello":  func(s *nethttptest.Server) { s.EnableHTTP2 = true; s.StartTLS() },
	} {
		s := nethttptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "%s %v %shello", r.Proto, r.TLS != nil, body)
		}))
		start(s)
		resp, err := s.Client().Get(s.URL)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := io.ReadAll(resp.Body); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
		resp.Body.Close()
		s.Close()
	}
}

package nethttptest_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"runtime/debug"
	"strings"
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

func TestClientUsesADialThatTheTestSets(t *testing.T) {
	s := nethttptest.NewServer(http.NotFoundHandler())
	defer s.Close()
	refused := errors.New("refused")
	s.Client().Transport.(*http.Transport).Dial = func(string, string) (net.Conn, error) { return nil, refused } //nolint:staticcheck // old tests do
	if _, err := s.Client().Get(s.URL); !errors.Is(err, refused) {
		t.Errorf("got %v", err)
	}
}

func TestTLSIsServedOnTheEngine(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("there is no engine")
	}
	s := nethttptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Write(debug.Stack()) }))
	defer s.Close()
	resp, err := s.Client().Get(s.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if stack, _ := io.ReadAll(resp.Body); !strings.Contains(string(stack), "/internal/engine.") {
		t.Errorf("the handler ran in:\n%s", stack)
	}
}

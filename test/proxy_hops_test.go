package test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/brisk/brisk/proxy"
)

// echoField answers with the values of one field of the request.
func echoField(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header[name]) }
}

func TestProxyAddsNoLengthToARequestThatNeedsNone(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.proxyTo(t, stdBackend(t, echoField("Content-Length")))
		for _, method := range []string{"OPTIONS", "GET", "DELETE", "TRACE", "PURGE"} {
			s.ask(head(method, "/")).is(200, "[]")
			s.ask(head(method, "/", "Content-Length: 0")).is(200, "[0]")
		}
		s.ask(head("POST", "/")).is(200, "[0]")
	})
}

func TestProxyNamesTEInConnection(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.proxyTo(t, stdBackend(t, echoField("Connection")))
		s.ask(get("/")).is(200, "[]")
		s.ask(get("/", "TE: trailers")).is(200, "[TE]")
		if !tr.http2 {
			s.ask(get("/", "TE: trailers", "Connection: upgrade", "Upgrade: echo")).is(200, "[Upgrade, TE]")
		}
	})
}

func TestProxyCountsDownMaxForwards(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.proxyTo(t, stdBackend(t, echoField("Max-Forwards")))
		for _, method := range []string{"OPTIONS", "TRACE"} {
			for sent, passed := range map[string]string{"1": "0", "10": "9", "99999999999999999999": "2147483646", "-1": "-1"} {
				s.ask(head(method, "/", "max-forwards: "+sent)).is(200, "["+passed+"]")
			}
		}
		s.ask(head("OPTIONS", "/", "Max-Forwards: 0")).is(200, "")
		s.ask(head("TRACE", "/", "Max-Forwards: 0")).is(501, "Not Implemented")
		s.ask(get("/", "Max-Forwards: 0")).is(200, "[0]")
		s.ask(get("/", "Max-Forwards: 5")).is(200, "[5]")
	})
}

func TestProxyAddsViaIfItHasAName(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		backends := []string{stdBackend(t, echoField("Via"))}
		tr.proxyTo(t, backends...).ask(get("/", "Via: 1.0 first")).is(200, "[1.0 first]").has("Via", "")
		tr.proxyWith(t, proxy.Config{Backends: backends, Via: "edge:80"}).ask(get("/", "Via: 1.0 first")).
			is(200, "[1.0 first "+strings.TrimPrefix(tr.protocol(), "HTTP/")+" edge:80]").has("Via", "1.1 edge:80")
	})
}

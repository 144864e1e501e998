package differential

import (
	"crypto/tls"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"
	"github.com/valyala/fasthttp/fasthttpadaptor"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
)

// stdRequest makes the same request from the same seed.
func stdRequest(seed uint64) (*http.Request, string) {
	r := rand.New(rand.NewPCG(seed, 1))
	u, _ := url.Parse(pick(r, []string{"http://h/a?b", "https://h:8/a%20b", "/a", "http://u:p@h/", "http://:p@h/"}))
	req := &http.Request{
		Method: pick(r, []string{"GET", "POST", "PUT"}), URL: u, Host: pick(r, []string{"", "other"}), Close: r.IntN(4) == 0,
		RequestURI: pick(r, []string{"", "", "/raw?x", "http://abs/p"}), Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: pick(r, []http.Header{
			{}, {"X": {"1", "2"}}, {"Authorization": {"own"}}, {"Content-Type": {"a/b"}}, {"Cookie": {"a=1", "b=2"}},
			{"Host": {"no"}, "Content-Length": {"9"}, "Transfer-Encoding": {"chunked"}, "Trailer": {"No"}},
		}),
		Trailer: pick(r, []http.Header{nil, nil, {"Sum": {"1"}}}), TLS: pick(r, []*tls.ConnectionState{nil, nil, {}}),
	}
	switch r.IntN(4) {
	case 0:
		req.Proto, req.ProtoMinor = "HTTP/1.0", 0
	case 1:
		req.Proto, req.ProtoMajor, req.ProtoMinor = "HTTP/2.0", 2, 0
	}
	if u.Host == "" {
		req.Host = "h"
	}
	if r.IntN(2) == 0 {
		req.Body, req.ContentLength = io.NopCloser(strings.NewReader("hello")), pick(r, []int64{-1, 0, 5})
	}
	return req, fmt.Sprintf("%+v", req)
}

func TestRequestsFromNetHTTPAreWrittenAlike(t *testing.T) {
	for i := range uint64(2000 * *scale) {
		var ours brisk.Request
		var peer fasthttp.Request
		r, shown := stdRequest(*seed<<32 + i)
		adaptor.ConvertNetHTTPRequestToFastHTTPRequest(r, &ours)
		r, _ = stdRequest(*seed<<32 + i)
		fasthttpadaptor.ConvertNetHTTPRequestToFastHTTPRequest(r, &peer)
		a, b := ours.String(), peer.String()
		if sameOnBoth(t, shown, fmt.Sprint(sortedWords(a), ours.URI()), fmt.Sprint(sortedWords(b), peer.URI())); t.Failed() {
			t.Fatalf("\n%q\n%q", a, b)
		}
	}
}

func TestAdaptedHandlersAnswerAlike(t *testing.T) {
	for name, h := range map[string]http.HandlerFunc{
		"silent": func(http.ResponseWriter, *http.Request) {},
		"status": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X", "inner"); w.WriteHeader(404) },
		"echo": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "a/b")
			r.Header.Del("Host") // brisk, like net/http, has it only in r.Host
			body, _ := io.ReadAll(r.Body)
			fmt.Fprint(w, r.Method, r.URL, r.RequestURI, r.Proto, r.Host, r.RemoteAddr, r.ContentLength, r.Header, string(body), r.Context().Value("user"))
		},
		"sniffed": func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "<html>") },
		"flushed": func(w http.ResponseWriter, _ *http.Request) {
			io.WriteString(w, "<html>")
			w.(http.Flusher).Flush()
		},
	} {
		var wires [2]string
		for i, s := range bothServers(nil, func(ctx any) {
			ctx.(interface{ SetUserValue(key, value any) }).SetUserValue("user", "ada")
			ctx.(interface{ SetStatusCode(int) }).SetStatusCode(201)
			switch ctx := ctx.(type) {
			case *brisk.RequestCtx:
				ctx.Response.Header.Set("X", "outer")
				adaptor.NewFastHTTPHandler(h)(ctx)
			case *fasthttp.RequestCtx:
				ctx.Response.Header.Set("X", "outer")
				fasthttpadaptor.NewFastHTTPHandler(h)(ctx)
			}
		}) {
			conn := newScriptedConn("POST /a%20b?c HTTP/1.1\r\nHost: h\r\nX: 1\r\nX: 2\r\nCookie: a=1\r\nContent-Length: 2\r\n\r\nhi")
			s.ServeConn(conn)
			wires[i] = withoutDate(conn.out.String())
		}
		sameOnBoth(t, name, wires[0], wires[1])
	}
}

package adaptor_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
	"github.com/brisk/brisk/router"
)

func TestHandlerSeesTheRequestAsSent(t *testing.T) {
	eachServer(t, func(t *testing.T, serve func(http.HandlerFunc) string) {
		url := serve(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintln(w, r.Method, r.RequestURI, r.URL.Path, r.URL.Host, r.Proto, r.Host, r.ContentLength, r.TransferEncoding, r.Header, r.Trailer)
			body := must(io.ReadAll(r.Body))
			fmt.Fprint(w, string(body), r.Trailer, r.Context().Value(http.LocalAddrContextKey) != nil)
		})
		_, in := send(t, url, "POST /a%2Fb//c?x=1 HTTP/1.1\r\nHost: Example.test\r\nx-a: 1\r\nX-A: 2\r\nCookie: a=1; b=2\r\n"+
			"Trailer: Sum\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\nSum: 7\r\n\r\n")
		equal(t, "the request", bodyOf(t, must(http.ReadResponse(in, nil))),
			"POST /a%2Fb//c?x=1 /a/b//c  HTTP/1.1 Example.test -1 [chunked] map[Cookie:[a=1; b=2] X-A:[1 2]] map[Sum:[]]\nhimap[Sum:[7]] true")
	})
}

func TestServeMuxRoutesAndRedirects(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /users/{id}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Pattern, " ", r.PathValue("id")) })
	eachServerAndProtocol(t, func(t *testing.T, serve func(http.HandlerFunc) string) {
		url := serve(mux.ServeHTTP)
		equal(t, "the body", bodyOf(t, must(stdClient.Get(url+"/x/../users/ada"))), "GET /users/{id} ada")
		equal(t, "the body", bodyOf(t, must(stdClient.Get(url+"/users/a%2Fb"))), "GET /users/{id} a/b")
		resp := must(stdClient.Post(url+"/users/1", "", nil))
		equal(t, "the refusal", resp.Header.Get("Allow")+bodyOf(t, resp), "GET, HEADMethod Not Allowed\n")
	})
}

func TestRouteParametersBecomePathValues(t *testing.T) {
	var routes router.Router
	routes.Handle("GET /users/{id}/{rest...}", adaptor.NewFastHTTPHandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Pattern, " ", r.PathValue("id"), " ", r.PathValue("rest"))
	}))
	var ctx brisk.RequestCtx
	ctx.Init(new(brisk.Request), nil, nil)
	ctx.Request.SetRequestURI("/users/a%2Fb/c/d")
	routes.Serve(&ctx)
	equal(t, "the body", string(ctx.Response.Body()), "GET /users/{id}/{rest...} a/b c/d")
}

func TestResponsesAreThoseOfNetHTTP(t *testing.T) {
	large := strings.Repeat("0123456789", 300_000)
	cases := map[string]struct {
		method string
		serve  func(http.ResponseWriter)
		want   string // status, type, X, trailers and body
	}{
		"sniffed": {"GET", func(w http.ResponseWriter) { io.WriteString(w, "<html>") }, "200 [text/html; charset=utf-8] [] map[] <html>"},
		"untyped": {"GET", func(w http.ResponseWriter) { w.Header()["Content-Type"] = nil; io.WriteString(w, "a") }, "200 [] [] map[] a"},
		"empty":   {"GET", func(http.ResponseWriter) {}, "200 [] [] map[] "},
		"head":    {"HEAD", func(w http.ResponseWriter) { io.WriteString(w, large) }, "200 [text/plain; charset=utf-8] [] map[] "},
		"large":   {"GET", func(w http.ResponseWriter) { io.WriteString(w, large) }, "200 [text/plain; charset=utf-8] [] map[] " + large},
		"late changes": {"GET", func(w http.ResponseWriter) {
			w.Header()["X"] = []string{"1", "2"}
			w.WriteHeader(201)
			w.Header().Set("X", "3")
			w.WriteHeader(500)
		}, "201 [] [1 2] map[] "},
		"trailers": {"GET", func(w http.ResponseWriter) {
			w.Header().Set("Trailer", "sum")
			io.WriteString(w, "a")
			w.Header().Set("Sum", "1")
		}, "200 [text/plain; charset=utf-8] [] map[Sum:[1]] a"},
		"streamed trailers": {"GET", func(w http.ResponseWriter) {
			w.Header().Set("Trailer", "Sum")
			io.WriteString(w, "a")
			w.(http.Flusher).Flush()
			io.WriteString(w, "b")
			w.Header().Set("Sum", "1")
			w.Header().Set(http.TrailerPrefix+"Late", "2")
		}, "200 [text/plain; charset=utf-8] [] map[Late:[2] Sum:[1]] ab"},
	}
	eachServerAndProtocol(t, func(t *testing.T, serve func(http.HandlerFunc) string) {
		url := serve(func(w http.ResponseWriter, r *http.Request) { cases[r.URL.Path[1:]].serve(w) })
		for name, c := range cases {
			resp := must(stdClient.Do(must(http.NewRequest(c.method, url+"/"+name, nil))))
			body := bodyOf(t, resp)
			equal(t, name, fmt.Sprint(resp.StatusCode, resp.Header["Content-Type"], resp.Header["X"], resp.Trailer)+" "+body, c.want)
		}
	})
}

func TestWritesThatCannotBeSentFail(t *testing.T) {
	eachServerAndProtocol(t, func(t *testing.T, serve func(http.HandlerFunc) string) {
		failures := make(chan error, 1)
		url := serve(func(w http.ResponseWriter, r *http.Request) {
			if w.Header().Set("Content-Length", "1"); r.URL.Path == "/none" {
				w.WriteHeader(204)
			}
			_, err := io.WriteString(w, "ab")
			failures <- err
		})
		for path, want := range map[string]error{"/none": http.ErrBodyNotAllowed, "/long": http.ErrContentLength} {
			if path == "/long" && strings.HasSuffix(t.Name(), "/h2c/nethttp") {
				continue // it looks at the length only once the header is sent
			}
			must(stdClient.Get(url + path)).Body.Close()
			equal(t, path, receive(t, failures), want)
		}
	})
}

func TestABrokenResponseNeverPassesForAWholeOne(t *testing.T) {
	eachServerAndProtocol(t, func(t *testing.T, serve func(http.HandlerFunc) string) {
		url := serve(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/short" || r.URL.Path == "/empty" {
				w.Header().Set("Content-Length", "9")
			}
			if r.URL.Path == "/empty" {
				return
			}
			io.WriteString(w, "part")
			switch r.URL.Path {
			case "/abort":
				panic(http.ErrAbortHandler)
			case "/flushed":
				w.(http.Flusher).Flush()
				fallthrough
			case "/panic":
				panic("on purpose")
			}
		})
		for _, path := range []string{"/short", "/empty", "/abort", "/flushed", "/panic"} {
			if resp, err := stdClient.Get(url + path); err == nil {
				if body, err := io.ReadAll(resp.Body); err == nil && resp.StatusCode != 500 {
					t.Errorf("%s gave %d %q", path, resp.StatusCode, body)
				}
				resp.Body.Close()
			}
		}
	})
}

func TestBothBodiesFlowAtOnce(t *testing.T) {
	eachServerAndProtocol(t, func(t *testing.T, serve func(http.HandlerFunc) string) {
		url := serve(func(w http.ResponseWriter, r *http.Request) {
			control := http.NewResponseController(w)
			if err := errors.Join(control.EnableFullDuplex(), control.SetWriteDeadline(time.Now().Add(patience)), control.Flush()); err != nil {
				t.Error(err)
			}
			for lines := bufio.NewScanner(r.Body); lines.Scan(); control.Flush() { //nolint:errcheck // the peer checks
				fmt.Fprintln(w, strings.ToUpper(lines.Text()))
			}
		})
		req, upload := slowPost(t, url, 4)
		resp := must(stdClient.Do(req))
		for i, line := range []string{"a\n", "b\n"} {
			io.WriteString(upload, line)
			if i == 1 {
				upload.Close() // net/http's HTTP/2 client holds the last bytes back until then
			}
			equal(t, "the echo", string(must(io.ReadAll(io.LimitReader(resp.Body, 2)))), strings.ToUpper(line))
		}
		equal(t, "the rest", bodyOf(t, resp), "")
	})
}

func TestReadDeadlineEndsAnUpload(t *testing.T) {
	eachServerAndProtocol(t, func(t *testing.T, serve func(http.HandlerFunc) string) {
		failures := make(chan error, 1)
		req, _ := slowPost(t, serve(func(w http.ResponseWriter, r *http.Request) {
			err := http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Millisecond))
			if err == nil {
				_, err = io.ReadAll(r.Body)
			}
			failures <- err
		}), 4)
		askAndHold(req)
		if err := receive(t, failures); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the read gave %v", err)
		}
	})
}

func TestContextEndsWhenThePeerLeavesOrTheHandlerReturns(t *testing.T) {
	eachServerAndProtocol(t, func(t *testing.T, serve func(http.HandlerFunc) string) {
		started := make(chan context.Context, 1)
		url := serve(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/flushed" {
				w.(http.Flusher).Flush()
			}
			if started <- r.Context(); r.URL.Path != "/returned" {
				<-r.Context().Done()
			}
		})
		for _, path := range []string{"/waiting", "/flushed"} {
			call, leave := context.WithCancel(t.Context())
			askAndHold(must(http.NewRequestWithContext(call, "GET", url+path, nil)))
			ctx := receive(t, started)
			equal(t, "the error before the peer left", ctx.Err(), nil)
			leave()
			receive(t, ctx.Done())
		}
		if strings.HasPrefix(url, "h2c:") {
			askAndHold(must(http.NewRequestWithContext(t.Context(), "GET", url+"/returned", nil)))
		} else {
			send(t, url, "GET /returned HTTP/1.1\r\nHost: h\r\n\r\n") // on a connection that stays open
		}
		receive(t, receive(t, started).Done())
	})
}

func TestHijackedConnectionOutlivesItsHandler(t *testing.T) {
	eachServer(t, func(t *testing.T, serve func(http.HandlerFunc) string) {
		url := serve(func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusSwitchingProtocols)
			conn, rw, err := http.NewResponseController(w).Hijack()
			if _, late := w.Write([]byte("x")); err != nil || late != http.ErrHijacked {
				t.Errorf("Hijack gave %v, and a write after it %v", err, late)
				return
			}
			go func() {
				defer conn.Close()
				<-r.Context().Done()
				io.CopyN(conn, rw, 9)
			}()
		})
		conn, in := send(t, url, plainGet+"early")
		equal(t, "the status", must(http.ReadResponse(in, nil)).StatusCode, 101)
		io.WriteString(conn, "late")
		equal(t, "the echo", string(must(io.ReadAll(in))), "earlylate")
	})
}

// hintsFrom returns the Link fields of the interim and the final response.
func hintsFrom(t *testing.T, url string) (links string) {
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(status int, h textproto.MIMEHeader) error {
		links += fmt.Sprint(status, h["Link"], " ")
		return nil
	}})
	resp := must(stdClient.Do(must(http.NewRequestWithContext(ctx, "GET", url, nil))))
	resp.Body.Close()
	return links + fmt.Sprint(resp.StatusCode, resp.Header["Link"])
}

func TestEarlyHintsComeFirst(t *testing.T) {
	eachServerAndProtocol(t, func(t *testing.T, serve func(http.HandlerFunc) string) {
		equal(t, "the links", hintsFrom(t, serve(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Link", "</a>")
			w.WriteHeader(http.StatusEarlyHints)
		})), "103 [</a>] 200 [</a>]")
	})
}

func TestRequestStaysValidAfterItsHandler(t *testing.T) {
	for _, portable := range []bool{false, true} {
		kept := make(chan *http.Request, 2)
		h := adaptor.NewFastHTTPHandlerFunc(func(_ http.ResponseWriter, r *http.Request) { kept <- r })
		url := startBrisk(t, &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
			ctx.SetUserValue("user", string(ctx.Path()))
			h(ctx)
		}}, portable)
		const request = "POST /? HTTP/1.1\r\nHost: ?\r\nX: ?\r\nContent-Length: 1\r\n\r\n?"
		send(t, url, strings.ReplaceAll(request, "?", "a")+strings.ReplaceAll(request, "?", "b"))
		r, _ := receive(t, kept), receive(t, kept)
		equal(t, "the first request", fmt.Sprint(r.URL, " ", r.Host, r.Header["X"], string(must(io.ReadAll(r.Body))), r.Context().Value("user")), "/a a[a]a/a")
	}
}

func TestPanicReachesMiddlewareWithItsValue(t *testing.T) {
	var ctx brisk.RequestCtx
	var logged strings.Builder
	ctx.Init(new(brisk.Request), nil, log.New(&logged, "", 0))
	defer func() {
		equal(t, "the panic", recover(), "on purpose")
		equal(t, "whether the log has the handler's stack", strings.Contains(logged.String(), "handler_test.go"), true)
	}()
	adaptor.NewFastHTTPHandlerFunc(func(http.ResponseWriter, *http.Request) { panic("on purpose") })(&ctx)
}

// A cannedConn is like the connection of Fiber's App.Test.
type cannedConn struct {
	net.Conn
	in io.Reader
}

func (c cannedConn) Read(p []byte) (int, error) { return c.in.Read(p) }
func (c cannedConn) LocalAddr() net.Addr        { return &net.TCPAddr{} }

func TestTheEndOfACannedRequestIsNoDeparture(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		server := &brisk.Server{Handler: adaptor.NewFastHTTPHandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-r.Context().Done():
			case <-time.After(time.Minute):
				io.WriteString(w, "undisturbed")
			}
		})}
		go server.ServeConn(cannedConn{far, strings.NewReader(plainGet)})
		equal(t, "the body", bodyOf(t, must(http.ReadResponse(bufio.NewReader(near), nil))), "undisturbed")
	})
}

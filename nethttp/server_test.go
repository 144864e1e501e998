package nethttp_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/memconn"
	"github.com/brisk/brisk/nethttp"
)

func TestServerHasEveryFieldAndMethodOfNetHTTPs(t *testing.T) {
	theirs, ours := reflect.ValueOf(new(http.Server)), reflect.ValueOf(new(nethttp.Server))
	for field := range theirs.Type().Elem().Fields() {
		if own, _ := ours.Type().Elem().FieldByName(field.Name); field.IsExported() {
			equal(t, field.Name, own.Type, field.Type)
		}
	}
	for method, value := range theirs.Methods() {
		if own := ours.MethodByName(method.Name); !own.IsValid() || own.Type() != value.Type() {
			t.Errorf("%s is missing, or has another type", method.Name)
		}
	}
}

func hello(w http.ResponseWriter, r *http.Request) { io.WriteString(w, r.Proto) }

// lines is a log that a test can wait for.
type lines chan string

func (l lines) Write(p []byte) (int, error) {
	l <- string(p)
	return len(p), nil
}

func newLog() (*log.Logger, lines) {
	l := make(lines, 16)
	return log.New(l, "", 0), l
}

func TestServeSaysWhyItStopped(t *testing.T) {
	eachRig(t, func(t *testing.T, r rig) {
		serve := func(s server, ln net.Listener, stop func()) error {
			result := make(chan error)
			go func() { result <- s.Serve(ln) }()
			must(newClient(t, false).Get("http://" + ln.Addr().String())).Body.Close()
			stop()
			return receive(t, result)
		}
		s, ln := r.newServer(&http.Server{}), r.listen()
		equal(t, "a closed listener", errors.Is(serve(s, ln, func() { ln.Close() }), net.ErrClosed), true)
		equal(t, "after Shutdown", serve(s, r.listen(), func() { s.Shutdown(t.Context()) }), http.ErrServerClosed)
		equal(t, "serving again", s.Serve(r.listen()), http.ErrServerClosed)
		s = r.newServer(&http.Server{})
		equal(t, "after Close", serve(s, r.listen(), func() { s.Close() }), http.ErrServerClosed)
		s = r.newServer(&http.Server{})
		s.Close()
		equal(t, "closed before it served", s.Serve(r.listen()), http.ErrServerClosed)
	})
}

func TestShutdownWaitsForHandlersAndLeavesTheirContexts(t *testing.T) {
	eachRigAndProtocol(t, func(t *testing.T, r rig, client *http.Client) {
		entered, told := make(chan struct{}), make(chan struct{})
		addr, s := r.start(t, &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.Context().Done()
			close(entered)
			<-told
			fmt.Fprint(w, r.Context().Err())
		})})
		s.RegisterOnShutdown(func() { close(told) })
		stopped := make(chan error)
		go func() {
			<-entered
			stopped <- s.Shutdown(t.Context())
		}()
		equal(t, "the body", bodyOf(client.Get("http://"+addr)), "<nil>")
		client.CloseIdleConnections()
		equal(t, "Shutdown", receive(t, stopped), nil)
	})
}

func TestCloseCutsOffRequestsAndCancelsTheirContexts(t *testing.T) {
	eachRigAndProtocol(t, func(t *testing.T, r rig, client *http.Client) {
		cause := make(chan error)
		addr, s := r.start(t, &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
			cause <- context.Cause(r.Context())
		})})
		resp := must(client.Get("http://" + addr))
		defer resp.Body.Close()
		equal(t, "Close", s.Close(), nil)
		if _, err := io.ReadAll(resp.Body); err == nil {
			t.Error("the body passed for a whole one")
		}
		equal(t, "the cause", receive(t, cause), context.Canceled)
	})
}

func TestDisablingKeepAlivesEndsConnections(t *testing.T) {
	eachRig(t, func(t *testing.T, r rig) {
		idle := make(chan struct{}, 2)
		addr, s := r.start(t, &http.Server{Handler: http.HandlerFunc(hello), ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateIdle {
				idle <- struct{}{}
			}
		}})
		_, in := send(t, addr, get)
		bodyOf(http.ReadResponse(in, nil))
		receive(t, idle)
		s.SetKeepAlivesEnabled(false)
		_, err := in.ReadByte()
		equal(t, "the idle connection", err, io.EOF)
		_, in = send(t, addr, get)
		equal(t, "Close", must(http.ReadResponse(in, nil)).Close, true)
	})
}

type key string

func TestHooksSeeTheListenersConnectionAndShapeTheContext(t *testing.T) {
	for _, r := range []rig{standard, engine} {
		states := make(chan string, 8)
		addr, _ := r.start(t, &http.Server{
			Addr:        "mine",
			BaseContext: func(l net.Listener) context.Context { return context.WithValue(t.Context(), key("base"), l.Addr()) },
			ConnContext: func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, key("conn"), c) },
			ConnState:   func(c net.Conn, state http.ConnState) { states <- fmt.Sprintf("%T %v", c, state) },
			Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				value := r.Context().Value
				fmt.Fprint(w, value(key("base")), value(http.LocalAddrContextKey), value(key("conn")).(*net.TCPConn).RemoteAddr().String() == r.RemoteAddr)
				fmt.Fprint(w, value(http.ServerContextKey).(*http.Server).Addr)
			}),
		})
		c, in := send(t, addr, get)
		equal(t, "the body", bodyOf(http.ReadResponse(in, nil)), addr+" "+addr+" truemine")
		c.Close()
		for _, want := range []string{"new", "active", "idle", "closed"} {
			equal(t, "the state", receive(t, states), "*net.TCPConn "+want)
		}
	}
}

func newTLSConfig() *tls.Config {
	cert, key, err := brisk.GenerateTestCertificate("localhost")
	return &tls.Config{Certificates: []tls.Certificate{must(tls.X509KeyPair(must(cert, err), key))}}
}

func (r rig) startTLS(t *testing.T, config *http.Server) string {
	if config.TLSConfig == nil {
		config.TLSConfig = newTLSConfig()
	}
	s, ln := r.newServer(config), r.listen()
	go s.ServeTLS(ln, "", "")
	t.Cleanup(func() { s.Close() })
	return ln.Addr().String()
}

func newTLSClient(t *testing.T, config *tls.Config) *http.Client {
	config.InsecureSkipVerify = true
	transport := &http.Transport{TLSClientConfig: config, ForceAttemptHTTP2: true}
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Timeout: patience}
}

func TestFieldsChooseTheProtocol(t *testing.T) {
	type nextProtos = map[string]func(*http.Server, *tls.Conn, http.Handler)
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { io.WriteString(w, r.Proto+" "+r.TLS.NegotiatedProtocol) })
	eachRig(t, func(t *testing.T, r rig) {
		over := func(config *http.Server) string {
			config.Handler = handler
			return bodyOf(newTLSClient(t, new(tls.Config)).Get("https://" + r.startTLS(t, config)))
		}
		equal(t, "by default", over(&http.Server{}), "HTTP/2.0 h2")
		equal(t, "an empty TLSNextProto", over(&http.Server{TLSNextProto: nextProtos{}}), "HTTP/1.1 http/1.1")
		equal(t, "Protocols", over(&http.Server{Protocols: protocols(true, false)}), "HTTP/1.1 http/1.1")

		addr, _ := r.start(t, &http.Server{Handler: http.HandlerFunc(hello), Protocols: protocols(false, true)})
		equal(t, "only h2c", bodyOf(newClient(t, true).Get("http://"+addr)), "HTTP/2.0")
		_, in := send(t, addr, get)
		answer, _ := io.ReadAll(in)
		equal(t, "the answer to HTTP/1", string(answer), "")

		secure := newTLSConfig()
		secure.NextProtos = []string{"mine"}
		addr = r.startTLS(t, &http.Server{Addr: "own", TLSConfig: secure, TLSNextProto: nextProtos{
			"mine": func(s *http.Server, c *tls.Conn, _ http.Handler) { io.WriteString(c, s.Addr) },
		}})
		c := must(tls.Dial("tcp", addr, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"mine"}}))
		defer c.Close()
		equal(t, "another protocol", string(must(io.ReadAll(c))), "own")
	})
}

func TestErrorLogGetsWhatNetHTTPLogs(t *testing.T) {
	eachRig(t, func(t *testing.T, r rig) {
		logger, logged := newLog()
		expect := func(want string) {
			t.Helper()
			if line := receive(t, logged); !strings.HasPrefix(line, want) {
				t.Errorf("logged %q, want %q", line, want)
			}
		}
		addr, _ := r.start(t, &http.Server{ErrorLog: logger, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(200)
			w.WriteHeader(500)
			panic("oops")
		})})
		_, in := send(t, addr, "GET /no-version-here\r\n\r\n")
		equal(t, "a bad request", bodyOf(http.ReadResponse(in, nil)), "400 Bad Request")
		c, _ := send(t, addr, get)
		expect("http: superfluous response.WriteHeader call from github.com/brisk/brisk/nethttp_test.TestErrorLog")
		expect(fmt.Sprintf("http: panic serving %v: oops\ngoroutine", c.LocalAddr()))
		c, _ = send(t, r.startTLS(t, &http.Server{ErrorLog: logger}), get)
		expect(fmt.Sprintf("http: TLS handshake error from %v: ", c.LocalAddr()))
	})
}

func TestServerAnswersWhatNoHandlerSees(t *testing.T) {
	eachRig(t, func(t *testing.T, r rig) {
		addr, _ := r.start(t, &http.Server{MaxHeaderBytes: 1000, Handler: http.NotFoundHandler()})
		for request, want := range map[string]int{
			"OPTIONS * HTTP/1.1\r\nHost: a\r\n\r\n":                              200,
			"GET /%zz HTTP/1.1\r\nHost: a\r\n\r\n":                               400,
			"GET / HTTP/1.1\r\nHost: a\r\nExpect: more\r\n\r\n":                  417,
			"GET / HTTP/1.1\r\nHost: a\r\nX: " + filler[:36] + "\r\n\r\n":        404,
			"GET /" + strings.Repeat("a", 9000) + " HTTP/1.1\r\nHost: a\r\n\r\n": 431,
		} {
			_, in := send(t, addr, request)
			equal(t, request[:12], must(http.ReadResponse(in, nil)).StatusCode, want)
		}
	})
}

// inBubble runs test on a fake clock, with a way to connect to a server that has the fields of config.
func inBubble(t *testing.T, r rig, config func() *http.Server, test func(t *testing.T, dial func(text string) net.Conn)) {
	synctest.Test(t, func(t *testing.T) {
		s, ln := r.newServer(config()), memconn.NewInmemoryListener()
		go s.Serve(ln)
		test(t, func(text string) net.Conn {
			c := must(ln.Dial())
			must(io.WriteString(c, text))
			return c
		})
		s.Close()
		time.Sleep(time.Hour) // for what lingers
	})
}

func TestTimeoutsEndWhatTheyEndInNetHTTP(t *testing.T) {
	const post = "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nx"
	slow := func(http.ResponseWriter, *http.Request) { time.Sleep(5 * time.Second) }
	read := func(_ http.ResponseWriter, r *http.Request) { io.Copy(io.Discard, r.Body) }
	for name, c := range map[string]struct {
		header, read, write, idle time.Duration
		handler                   http.HandlerFunc
		request, want             string
	}{
		"a silent peer":            {header: 2, read: 9, want: `2s ""`},
		"a header":                 {header: 2, read: 9, request: "GET / HTTP/1.1\r\n", want: `2s ""`},
		"a header, by ReadTimeout": {read: 3, request: "GET / HTTP/1.1\r\n", want: `3s ""`},
		"a body":                   {header: 2, read: 9, handler: read, request: post, want: `9s "HTTP/1.1 200"`},
		"a late response":          {write: 4, handler: slow, request: get, want: `5s ""`},
		"an idle peer":             {read: 2, write: 6, idle: 7, handler: slow, request: get, want: `12s "HTTP/1.1 200"`},
	} {
		for _, r := range []rig{standard, portable} {
			inBubble(t, r, func() *http.Server {
				const s = time.Second
				return &http.Server{ReadHeaderTimeout: c.header * s, ReadTimeout: c.read * s, WriteTimeout: c.write * s, IdleTimeout: c.idle * s, Handler: c.handler}
			}, func(t *testing.T, dial func(string) net.Conn) {
				start := time.Now()
				answer, _ := io.ReadAll(dial(c.request))
				equal(t, name+" on "+string(r), fmt.Sprintf("%v %.12q", time.Since(start).Truncate(time.Second), answer), c.want)
			})
		}
	}
}

func TestDefaultTimeoutsEndStalledPeersButNoQuietStream(t *testing.T) {
	const post = " HTTP/1.1\r\nHost: a\r\nConnection: close\r\nContent-Length: 2\r\n\r\nx"
	inBubble(t, portable, func() *http.Server {
		return &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if control := http.NewResponseController(w); r.URL.Path == "/duplex" {
				equal(t, "EnableFullDuplex", control.EnableFullDuplex(), nil)
				control.Flush()
			}
			body, err := io.ReadAll(r.Body)
			fmt.Fprintf(w, "%s %v", body, err == nil)
		})}
	}, func(t *testing.T, dial func(string) net.Conn) {
		silent, stalled, duplex := dial(""), dial("POST /"+post), dial("POST /duplex"+post)
		time.Sleep(10 * time.Minute)
		io.WriteString(duplex, "y")
		equal(t, "the silent peer", string(must(io.ReadAll(silent))), "")
		equal(t, "the stalled peer", strings.HasSuffix(string(must(io.ReadAll(stalled))), "x false"), true)
		equal(t, "the quiet stream", strings.Contains(string(must(io.ReadAll(duplex))), "xy true"), true)
	})
}

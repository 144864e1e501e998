package client

import (
	"bufio"
	"compress/gzip"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brisk/brisk/message"
)

// serveHTTP2 starts net/http's server with both protocols, and returns a client that prefers HTTP/2.
func (w wire) serveHTTP2(t *testing.T, streams int, handler http.HandlerFunc) *HostClient {
	s := httptest.NewUnstartedServer(handler)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.Config.HTTP2 = &http.HTTP2Config{MaxConcurrentStreams: streams}
	h := &HostClient{Addr: s.Listener.Addr().String(), HTTP2: true, H2C: true}
	if w == overTLS {
		s.EnableHTTP2 = true
		s.StartTLS()
		_, h.TLSConfig = testTLS()
		h.IsTLS = true
	} else {
		s.Config.Protocols = new(http.Protocols)
		s.Config.Protocols.SetHTTP1(true)
		s.Config.Protocols.SetUnencryptedHTTP2(true)
		s.Start()
	}
	t.Cleanup(func() {
		h.CloseIdleConnections()
		s.Close()
	})
	return h
}

func eachHTTP2(t *testing.T, streams int, handler http.HandlerFunc, test func(*testing.T, *HostClient)) {
	for _, w := range []wire{overTCP, overTLS} {
		t.Run(string(w), func(t *testing.T) { test(t, w.serveHTTP2(t, streams, handler)) })
	}
}

// mirror sends back the protocol, the body as it comes, and the trailer X-Sum.
func mirror(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Seen", strings.TrimSpace(r.Proto+" "+r.Method+" "+r.Host+r.RequestURI+" "+r.Header.Get("Te")))
	w.(http.Flusher).Flush()
	buf := make([]byte, 32<<10)
	for n, err := 0, error(nil); err == nil; w.(http.Flusher).Flush() {
		n, err = r.Body.Read(buf)
		w.Write(buf[:n])
	}
	w.Header().Set(http.TrailerPrefix+"X-Sum", strings.TrimSpace("sum "+r.Trailer.Get("X-Sum")))
}

func TestHTTP2CarriesBodiesAndTrailersBothWays(t *testing.T) {
	large := strings.Repeat("0123456789", 250_000)
	eachHTTP2(t, 0, mirror, func(t *testing.T, h *HostClient) {
		for _, content := range []string{"", "small", large} {
			for form, set := range map[string]func(*message.Request){
				"memory":  func(req *message.Request) { req.SetBodyString(content) },
				"sized":   func(req *message.Request) { req.SetBodyStream(strings.NewReader(content), len(content)) },
				"unsized": func(req *message.Request) { req.SetBodyStream(strings.NewReader(content), -1) },
			} {
				for _, streamed := range []bool{false, true} {
					req, resp := h.request("POST", "/a?b"), &message.Response{StreamBody: streamed}
					wantErr(t, req.Header.SetTrailer("X-Sum"), nil)
					req.Header.Set("X-Sum", "7")
					req.Header.Set("TE", "trailers")
					set(req)
					wantErr(t, h.Do(req, resp), nil)
					req.Reset() // the call has let go of it
					req.SetBodyString(strings.Repeat("x", len(content)))
					what := fmt.Sprint(form, len(content), streamed)
					want(t, what, string(resp.Body()) == content, true)
					want(t, what, string(resp.Header.Peek("X-Seen")), "HTTP/2.0 POST a.test/a?b trailers")
					want(t, what, string(resp.Header.Peek("X-Sum")), "sum 7")
				}
			}
		}
		want(t, "stats", h.PoolStats(), PoolStats{Open: 1, Idle: 1, Dials: 1, Reuses: 17})
		h.CloseIdleConnections()
		want(t, "stats", h.PoolStats(), PoolStats{Dials: 1, Reuses: 17})
	})
}

func TestHTTP2StreamsBothWaysAtOnce(t *testing.T) {
	eachHTTP2(t, 0, mirror, func(t *testing.T, h *HostClient) {
		in, out := io.Pipe()
		req, resp := h.request("POST", "/"), &message.Response{StreamBody: true}
		req.SetBodyStream(in, -1)
		wantErr(t, h.Do(req, resp), nil)
		lines := bufio.NewReader(resp.BodyStream())
		for i := range 20 {
			fmt.Fprintln(out, i)
			line, _ := lines.ReadString('\n')
			want(t, "echo", line, fmt.Sprintln(i))
		}
		out.Close()
		_, err := lines.ReadByte()
		wantErr(t, err, io.EOF)
		want(t, "trailer", string(resp.Header.Peek("X-Sum")), "sum")
	})
}

func TestHTTP2DialsAgainOnlyWhenStreamsRunOut(t *testing.T) {
	var arrived sync.WaitGroup
	together := func(w http.ResponseWriter, r *http.Request) {
		arrived.Done()
		arrived.Wait()
		io.WriteString(w, r.URL.Path)
	}
	eachHTTP2(t, 10, together, func(t *testing.T, h *HostClient) {
		var calls sync.WaitGroup
		arrived.Add(25)
		for i := range 25 {
			calls.Go(func() { wantBody(t, h, h.request("GET", fmt.Sprint("/", i)), fmt.Sprint("/", i)) })
		}
		calls.Wait()
		want(t, "dials", h.PoolStats().Dials, 3)
		h.SetMaxConns(1)
		want(t, "connections", h.ConnsCount(), 1)
	})
}

func TestHTTP2CallsThatEndEarlyHarmNoOthers(t *testing.T) {
	eachHTTP2(t, 8, mirror, func(t *testing.T, h *HostClient) {
		h.MaxConns, h.MaxConnWaitTimeout = 2, time.Minute
		var calls sync.WaitGroup
		for caller := range 24 {
			calls.Go(func() {
				req, resp := h.request("PUT", "/"), new(message.Response)
				for i := range 30 {
					content := strings.Repeat(fmt.Sprint(caller, i), i*i*10)
					req.SetBodyString(content)
					resp.StreamBody = i%3 == 0
					timeout := time.Minute
					if caller%4 == 0 {
						timeout = time.Duration(i) * 100 * time.Microsecond
					}
					err := h.DoTimeout(req, resp, timeout)
					if got := string(resp.Body()); timeout == time.Minute && (err != nil || got != content) {
						t.Errorf("%v, with %d bytes of %d", err, len(got), len(content))
					}
				}
			})
		}
		calls.Wait()
	})
}

func TestHTTP2CancellationReachesTheServer(t *testing.T) {
	started, cancelled := make(chan bool), make(chan bool)
	eachHTTP2(t, 0, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		started <- true
		<-r.Context().Done()
		cancelled <- true
	}, func(t *testing.T, h *HostClient) {
		for _, how := range []string{"buffered", "streamed", "closed"} {
			ctx, cancel := context.WithCancel(t.Context())
			in, out := io.Pipe()
			req, resp := h.request("POST", "/"), &message.Response{StreamBody: how != "buffered"}
			req.SetBodyStream(in, -1)
			go func() {
				if <-started; how != "closed" {
					cancel()
				}
			}()
			err, wanted := h.DoContext(ctx, req, resp), context.Canceled
			if how == "closed" {
				go resp.BodyStream().(io.Closer).Close()
				wanted = errStreamClosed
			}
			if err == nil {
				_, err = io.ReadAll(resp.BodyStream())
			}
			wantErr(t, err, wanted)
			<-cancelled
			_, err = out.Write([]byte("x"))
			wantErr(t, err, io.ErrClosedPipe)
			cancel()
		}
		want(t, "dials", h.PoolStats().Dials, 1)
	})
}

func TestHTTP2KeepsRedirectsCookiesDecompressionAndHooks(t *testing.T) {
	eachHTTP2(t, 0, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/old" {
			w.Header().Set("Set-Cookie", "a=1")
			http.Redirect(w, r, "/new", http.StatusTemporaryRedirect)
			return
		}
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		defer z.Close()
		fmt.Fprintf(z, "%s %s %s", r.Proto, r.Header.Get("Cookie"), body)
	}, func(t *testing.T, h *HostClient) {
		var seen []any
		jar, _ := cookiejar.New(nil)
		c := &Client{HTTP2: h.IsTLS, H2C: !h.IsTLS, TLSConfig: h.TLSConfig, Jar: jar, Decompress: true, Trace: &Trace{
			GotConn:       func(_ net.Conn, reused bool) { seen = append(seen, reused) },
			FirstByte:     func(time.Duration) { seen = append(seen, "first") },
			Informational: func(h *message.ResponseHeader) { seen = append(seen, h.StatusCode()) },
		}}
		defer c.CloseIdleConnections()
		req, resp := h.request("POST", "/old"), new(message.Response)
		req.URI().SetHost(h.Addr)
		req.Header.Set("Expect", "100-continue")
		req.SetBodyString("body")
		wantErr(t, c.DoRedirects(req, resp, 1), nil)
		want(t, "body", string(resp.Body()), "HTTP/2.0 a=1 body")
		want(t, "hooks", fmt.Sprintln(seen...), "false first true first 100 103\n")
		want(t, "address", resp.RemoteAddr().String(), h.Addr)
	})
}

func TestHTTP2FallsBackOnTheSameConnection(t *testing.T) {
	h := overTLS.serve(t, echoPath)
	h.HTTP2 = true
	wantBody(t, h, h.request("GET", "/a"), "/a")
	wantBody(t, h, h.request("GET", "/b"), "/b")
	want(t, "dials", h.PoolStats().Dials, 1)

	h.pool.http2.declined.Store(1) // the period is over, and HTTP/1.1 has the only slot
	h.SetMaxConns(1)
	wantBody(t, h, h.request("GET", "/c"), "/c")
	want(t, "stats", h.PoolStats(), PoolStats{Open: 1, Idle: 1, Dials: 2, Reuses: 1})
}

func TestHTTP2IsUsedOnlyWhereItIsAskedFor(t *testing.T) {
	protocol := func(w http.ResponseWriter, r *http.Request) { io.WriteString(w, r.Proto) }
	eachHTTP2(t, 0, protocol, func(t *testing.T, h *HostClient) {
		h.MaxConns = 1
		wantBody(t, h, h.request("GET", "/"), "HTTP/2.0")
		upgrade := h.request("GET", "/")
		upgrade.Header.Set("Upgrade", "websocket")
		wantBody(t, h, upgrade, "HTTP/1.1")
		wantBody(t, h, h.request("GET", "/"), "HTTP/2.0")

		other := &HostClient{Addr: h.Addr, IsTLS: h.IsTLS, TLSConfig: h.TLSConfig, HTTP2: !h.IsTLS, H2C: h.IsTLS}
		defer other.CloseIdleConnections()
		wantBody(t, other, h.request("GET", "/"), "HTTP/1.1")
	})
}

func TestHTTP2FollowsWhatTheDialFunctionsOwnTLSChooses(t *testing.T) {
	h := overTLS.serveHTTP2(t, 0, mirror)
	config := h.TLSConfig.Clone()
	config.ServerName, config.NextProtos = "example.com", []string{"h2"}
	h.Dial = func(addr string) (net.Conn, error) {
		conn, err := net.Dial("tcp", addr)
		return tls.Client(conn, config), err
	}
	want(t, "protocol", string(mustDo(t, h, h.request("GET", "/")).Header.Protocol()), "HTTP/2.0")
}

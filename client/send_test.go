package client

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/message"
)

func TestRequestsLeaveAsExpected(t *testing.T) {
	h := inMemory.serve(t, answering(func(r *http.Request, body string) string {
		return ok(fmt.Sprintf("%s %s%s %q %q %q", r.Method, r.Host, r.RequestURI, r.UserAgent(), r.Header.Get("Authorization"), body))
	}))
	for wanted, build := range map[string]func(*Client, *message.Request){
		`GET a.test/a/c?x=1 "brisk" "Basic dTpwQA==" ""`: func(_ *Client, r *message.Request) { r.SetRequestURI("http://u:p%40@A.test/a//b/../c?x=1#f") },
		`GET a.test/a//b "brisk" "" ""`: func(c *Client, r *message.Request) {
			c.DisablePathNormalizing = true
			r.SetRequestURI("http://a.test/a//b")
		},
		`GET a.test/ "mine" "" ""`:      func(c *Client, _ *message.Request) { c.Name = "mine" },
		`GET a.test/ "" "" ""`:          func(c *Client, _ *message.Request) { c.NoDefaultUserAgentHeader = true },
		`GET a.test/ "brisk" "" "body"`: func(_ *Client, r *message.Request) { r.SetBodyString("body") },
		`GET a.test/ "brisk" "" ""`:     func(_ *Client, r *message.Request) { r.Header.SetHost("b.test") },
		`GET b.test/ "brisk" "" ""`: func(_ *Client, r *message.Request) {
			r.Header.SetHost("b.test")
			r.UseHostHeader = true
		},
		`POST a.test/ "brisk" "" "k=v"`: func(_ *Client, r *message.Request) {
			r.Header.SetMethod("POST")
			r.PostArgs().Set("k", "v")
		},
	} {
		c, req := clientOf(t, h), newRequest("GET", "http://a.test")
		build(c, req)
		wantBody(t, c, req, wanted)
		wantBody(t, c, req, wanted)
	}
}

func TestBadURLsFailBeforeAnyDial(t *testing.T) {
	h := inMemory.serve(t, func(*peer) { t.Error("dialed") })
	for _, url := range []string{"/nohost", "ftp://a.test/", "http://a.test,b.test/", "http://a b/", "http://a.test/\x01"} {
		if err := clientOf(t, h).Do(newRequest("GET", url), nil); err == nil {
			t.Errorf("%q was accepted", url)
		}
	}
	wantErr(t, h.Do(newRequest("GET", "https://a.test/"), nil), ErrHostClientRedirectToDifferentScheme)
}

type closeCounter struct {
	io.Reader
	closed atomic.Int32
}

func (c *closeCounter) Close() error {
	c.closed.Add(1)
	return nil
}

func TestBodiesOfEveryFormArriveOnOneConnection(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		h := w.serve(t, answering(func(r *http.Request, body string) string { return ok(body + r.Trailer.Get("X-Sum")) }))
		for _, size := range []int{0, 1, maxInlineBody, maxInlineBody + 1, 300 << 10} {
			body := strings.Repeat("x", size)
			req := h.request("POST", "/")
			req.SetBodyString(body)
			wantBody(t, h, req, body)
			for _, declared := range []int{size, -1} {
				stream := &closeCounter{Reader: strings.NewReader(body)}
				req.SetBodyStream(stream, declared)
				wantBody(t, h, req, body)
				want(t, "closes", stream.closed.Load(), 1)
			}
			wantErr(t, req.Header.SetTrailer("X-Sum"), nil)
			req.Header.Set("X-Sum", "7")
			req.SetBodyStream(strings.NewReader(body), -1)
			wantBody(t, h, req, body+"7")
		}
		if stats := h.PoolStats(); stats.Dials-stats.Stale != 1 {
			t.Errorf("%+v", stats)
		}
	})
}

func TestFailingBodyStreamFailsTheCall(t *testing.T) {
	h := inMemory.serve(t, answering(func(*http.Request, string) string {
		t.Error("the server saw a whole request")
		return ok("")
	}))
	broken := errors.New("broken")
	req := h.request("PUT", "/")
	req.SetBodyStream(io.MultiReader(strings.NewReader("ab"), iotest.ErrReader(broken)), -1)
	wantErr(t, h.Do(req, nil), broken)
	req.SetBodyStream(strings.NewReader("ab"), 3)
	want(t, "a short stream", errors.Is(h.Do(req, nil), io.ErrUnexpectedEOF), true)
	req.SetBodyStreamWriter(func(*bufio.Writer) { panic("oops") })
	want(t, "a panic fails", h.Do(req, nil) != nil, true)
	want(t, "connections", h.ConnsCount(), 0)
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEarlyAnswerReachesAnUploadingCaller(t *testing.T) {
	large := make([]byte, 32<<20)
	eachWire(t, func(t *testing.T, w wire) {
		for _, hangUp := range []bool{false, true} {
			h := w.serve(t, func(p *peer) {
				p.head()
				if p.say("HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno"); !hangUp {
					<-t.Context().Done()
				}
			})
			req := h.request("POST", "/")
			req.SetBodyRaw(large)
			wantBody(t, h, req, "no")
			req.SetBodyStream(endless{}, -1)
			wantBody(t, h, req, "no")
			want(t, "connections", h.ConnsCount(), 0)
		}
	})
}

func TestBodyWaitsForLeaveWhenAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := inMemory.serve(t, func(p *peer) {
			for r := p.head(); r != nil; r = p.head() {
				switch r.URL.Path {
				case "/refuse":
					p.say("HTTP/1.1 417 No\r\nContent-Length: 0\r\n\r\n")
					rest, _ := io.ReadAll(p.in)
					want(t, "sent after the refusal", string(rest), "")
				case "/allow":
					time.Sleep(continueTimeout / 2)
					p.say("HTTP/1.1 100 Continue\r\n\r\n")
					fallthrough
				default:
					body, _ := io.ReadAll(r.Body)
					p.say(ok(string(body)))
				}
			}
		})
		for path, wanted := range map[string]string{"/allow": "body 500ms", "/ignore": "body 1s", "/refuse": " 0s"} {
			req, start := h.request("POST", path), time.Now()
			req.Header.Set("Expect", "100-continue")
			req.SetBodyString("body")
			body := mustDo(t, h, req).Body()
			want(t, path, fmt.Sprintf("%s %v", body, time.Since(start)), wanted)
		}
	})
}

type stuck chan struct{}

func (s stuck) Read([]byte) (int, error) {
	<-s
	return 0, io.EOF
}

func TestStuckBodyStreamDoesNotOutlastTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := inMemory.serve(t, (*peer).hold)
		pipe, writer := io.Pipe()
		plain := make(stuck)
		defer close(plain)
		for stream, wait := range map[io.Reader]time.Duration{pipe: time.Second, plain: time.Second + stuckAfter} {
			req, start := h.request("POST", "/"), time.Now()
			req.SetBodyStream(stream, -1)
			wantErr(t, h.DoTimeout(req, nil, time.Second), ErrTimeout)
			want(t, "wait", time.Since(start), wait)
			req.Reset()
		}
		_, err := writer.Write([]byte("x"))
		wantErr(t, err, io.ErrClosedPipe)
	})
}

func TestBothBodiesStreamAtOnce(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		h := w.serve(t, func(p *peer) {
			for r := p.head(); r != nil; r = p.head() {
				p.say(chunkedHead)
				buf := make([]byte, 32<<10)
				for err := error(nil); err == nil; {
					var n int
					if n, err = r.Body.Read(buf); n > 0 {
						p.say(fmt.Sprintf("%x\r\n%s\r\n", n, buf[:n]))
					}
				}
				p.say("0\r\n\r\n")
			}
		})
		h.StreamResponseBody = true
		pipe, writer := io.Pipe()
		req := h.request("POST", "/")
		req.SetBodyStream(pipe, -1)
		stream := mustDo(t, h, req).BodyStream()
		req.Reset()
		for _, word := range []string{"ping", "pong"} {
			io.WriteString(writer, word)
			got := make([]byte, 4)
			_, _ = io.ReadFull(stream, got)
			want(t, "echo", string(got), word)
		}
		writer.Close()
		_, err := io.ReadAll(stream)
		wantErr(t, err, nil)

		large := bytes.Repeat([]byte("x"), 6<<20)
		req = h.request("POST", "/")
		req.SetBodyRaw(large)
		resp := mustDo(t, h, req)
		clear(large) // the call has returned, so the upload must have its own copy
		want(t, "bytes echoed", bytes.Count(resp.Body(), []byte("x")), len(large))
	})
}

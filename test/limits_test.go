package test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

// getOfSize is a request whose head has exactly size bytes.
func getOfSize(size int) string {
	return get("/", "X: "+strings.Repeat("a", size-len(get("/", "X: "))))
}

func TestHeaderLimitIsExact(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		for limit, server := range map[int]*brisk.Server{
			64 << 10: {Handler: sayOK},
			200:      {Handler: sayOK, ReadBufferSize: 200},
			90000:    {Handler: sayOK, ReadBufferSize: 200, MaxHeaderBytes: 90000},
		} {
			s := tr.start(t, server)
			s.ask(getOfSize(limit)).is(200, "ok")
			s.ask(getOfSize(limit+1)).is(431, "Request header too large").closes()
			equal(t, "rejections", s.Stats().RejectedHeaderSize, 1)
		}
	})
}

func chunked(body string) string {
	return head("POST", "/", "Transfer-Encoding: chunked") + fmt.Sprintf("1\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n", body[:1], len(body)-1, body[1:])
}

func TestBodyLimitIsExact(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.start(t, &brisk.Server{Handler: echoBody, MaxRequestBodySize: 5})
		s.ask(post("/", "12345")).is(200, "12345")
		s.ask(chunked("12345")).is(200, "12345")
		s.ask(post("/", "123456")).is(413, "Request body too large").closes()
		s.ask(chunked("123456")).is(413, "Request body too large").closes()
		equal(t, "rejections", s.Stats().RejectedBodySize, 2)
	})
}

func TestHeaderReceivedSetsOneRequestsLimits(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.start(t, &brisk.Server{Handler: echoBody, MaxRequestBodySize: 2, HeaderReceived: func(h *brisk.RequestHeader) brisk.RequestConfig {
			return map[string]brisk.RequestConfig{
				"/big":   {MaxRequestBodySize: 5},
				"/hurry": {ReadTimeout: 10 * time.Millisecond},
			}[string(h.RequestURI())]
		}})
		p := s.dial()
		p.send(post("/big", "12345")).reply().is(200, "12345")
		p.send(post("/", "12345")).reply().is(413, "Request body too large")
		p.Close()
		s.ask(head("POST", "/hurry", "Content-Length: 1")).is(408, "Request timeout")
	})
}

func TestErrorHandlerGetsErrorsThatFrameworksKnow(t *testing.T) {
	is := func(want error) func(error) bool { return func(err error) bool { return err == want } }
	says := func(text string) func(error) bool {
		return func(err error) bool { return strings.Contains(err.Error(), text) }
	}
	type refusal struct {
		request string
		status  int
		ok      func(error) bool
	}
	ofBothProtocols := []refusal{
		{get("/", "Content-Length: 11"), 413, is(brisk.ErrBodyTooLarge)},
		{post("/", ""), 400, is(brisk.ErrGetOnly)},
		{getOfSize(301), 431, func(err error) bool { return errors.As(err, new(*brisk.ErrSmallBuffer)) }},
		{get("/slow", "Content-Length: 2"), 408, func(err error) bool {
			op, ok := err.(*net.OpError)
			return ok && op.Timeout() && says("timeout")(err)
		}},
	}
	ofHTTP1 := []refusal{
		{get("/", "Transfer-Encoding: chunked") + "z", 400, func(err error) bool { return errors.As(err, new(brisk.ErrBrokenChunk)) }},
		{head("G(T", "/"), 400, says("unsupported http request method")},
		{head("G(T", "/"), 400, func(err error) bool { return errors.Is(err, brisk.ErrUnsupportedRequestMethod) }},
		{get("/", "Transfer-Encoding: rot13"), 501, says(`unsupported transfer-encoding: "`)},
		{get("/", "Content-Length: 2") + "a", 400, is(io.ErrUnexpectedEOF)},
	}
	eachTransport(t, func(t *testing.T, tr transport) {
		got := make(chan error, 1)
		s := tr.start(t, &brisk.Server{
			Handler: sayOK, GetOnly: true, MaxHeaderBytes: 300, MaxRequestBodySize: 10,
			ErrorHandler: func(ctx *brisk.RequestCtx, err error) {
				got <- err
				ctx.SetBodyString("sorry")
			},
			HeaderReceived: func(h *brisk.RequestHeader) (own brisk.RequestConfig) {
				if string(h.RequestURI()) == "/slow" {
					own.ReadTimeout = time.Millisecond
				}
				return own
			},
		})
		cases := ofBothProtocols
		if !tr.http2 {
			cases = slices.Concat(cases, ofHTTP1)
		}
		for _, c := range cases {
			p := s.dial().send(c.request)
			if c.status != 408 && !tr.http2 {
				p.closeWrite()
			}
			p.reply().is(c.status, "sorry").closes()
			if err := receive(t, got); !c.ok(err) {
				t.Errorf("for %.40q the error is %T: %v", c.request, err, err)
			}
			p.Close()
		}
	})
}

func TestConnectionsOverALimitAreToldSo(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		for status, server := range map[int]*brisk.Server{
			503: {Handler: sayOK, Concurrency: 2},
			429: {Handler: sayOK, MaxConnsPerIP: 2},
		} {
			if tr.socket && status == 429 {
				continue
			}
			s := tr.start(t, server)
			first, second := s.dial(), s.dial()
			first.send(get("/")).reply().is(200, "ok")
			second.send(get("/")).reply().is(200, "ok")
			equal(t, "status", s.ask(get("/")).StatusCode, status)
			stats := s.Stats()
			equal(t, "rejections", stats.RejectedConcurrency*503+stats.RejectedPerIP*429, int64(status))
			equal(t, "rejected connections", int64(s.GetRejectedConnectionsCount()), stats.RejectedConcurrency)
			equal(t, "concurrency", s.GetCurrentConcurrency(), 2)

			first.Close()
			eventually(t, "there is room", func() bool { return s.GetOpenConnectionsCount() == 1 })
			s.ask(get("/")).is(200, "ok")
		}
	})
}

func TestEarlyAnswerReachesAnUploadingPeer(t *testing.T) {
	deny := func(ctx *brisk.RequestCtx) { ctx.Error("who are you?", 401) }
	upload := post("/", strings.Repeat("x", 1<<20))
	eachTransport(t, func(t *testing.T, tr transport) {
		for status, server := range map[int]*brisk.Server{
			413: {Handler: sayOK, MaxRequestBodySize: 10},
			401: {Handler: deny, StreamRequestBody: true},
		} {
			p := tr.start(t, server).dial()
			io.WriteString(p, upload) // a peer that reads only after it has sent everything
			r := p.reply()
			equal(t, "status", r.StatusCode, status)
			r.closes()
			p.Close()
		}
	})
}

func TestRefusedUploadIsNotDrainedForEver(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		p := tr.handle(t, sayOK).dial().send(head("POST", "/", "Content-Length: 10000000000"))
		p.reply().is(413, "Request body too large")
		if sent, err := io.CopyN(p, zeros{}, 100<<20); err == nil {
			t.Fatalf("the server took all of %d bytes", sent)
		}
	})
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

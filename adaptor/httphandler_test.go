package adaptor_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/net/http2"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
)

func hosted(t *testing.T, h brisk.RequestHandler) (url string) {
	return startStd(t, &adaptor.HTTPHandler{Handler: h, MaxRequestBodySize: 10})
}

func TestBriskHandlerSeesTheRequestAndAnswers(t *testing.T) {
	url := startStd(t, http.StripPrefix("/api", &adaptor.HTTPHandler{Handler: func(ctx *brisk.RequestCtx) {
		h := &ctx.Request.Header
		fmt.Fprintf(ctx, "%s %s %s %s %s %s %q %s", ctx.Method(), ctx.URI(), ctx.RemoteIP(), h.PeekAll("X"), h.Cookie("b"), ctx.PostBody(), h.Peek("Sum"), h.PeekTrailer("Sum"))
		ctx.SetStatusCode(201)
		ctx.Response.Header.Add("Set-Cookie", "a=1")
		ctx.Response.Header.Add("Set-Cookie", "b=2")
		ctx.Response.Header.SetTrailer("Late") //nolint:errcheck // the peer checks
		ctx.Response.Header.Set("Late", "3")
	}}))
	_, in := send(t, url, "PUT /api/a?q=1 HTTP/1.1\r\nHost: h\r\nX: 1\r\nX: 2\r\nCookie: a=1; b=2\r\nTrailer: Sum\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\nSum: 7\r\n\r\n")
	resp := must(http.ReadResponse(in, nil))
	equal(t, "the body", bodyOf(t, resp), `PUT http://h/a?q=1 127.0.0.1 [1 2] 2 hi "" 7`)
	equal(t, "the rest", fmt.Sprint(resp.StatusCode, resp.Header["Set-Cookie"], resp.Header["Late"], resp.Trailer), "201 [a=1 b=2] [] map[Late:[3]]")
}

func TestBriskHandlerKnowsOfTLSAndHTTP2(t *testing.T) {
	s := httptest.NewUnstartedServer(&adaptor.HTTPHandler{Handler: func(ctx *brisk.RequestCtx) {
		fmt.Fprintf(ctx, "%s %s %v", ctx.URI().Scheme(), ctx.TLSConnectionState().NegotiatedProtocol, ctx.Context().Value(http.ServerContextKey) != nil)
	}})
	s.EnableHTTP2 = true
	s.StartTLS()
	defer s.Close()
	equal(t, "the body", bodyOf(t, must(s.Client().Get(s.URL))), "https h2 true")
}

func TestHostedBodyIsBoundedUnlessStreamed(t *testing.T) {
	eachProtocol(t, func(t *testing.T, over func(string) string) {
		url := hosted(t, func(*brisk.RequestCtx) { t.Error("the handler was called") })
		streaming := startStd(t, &adaptor.HTTPHandler{MaxRequestBodySize: 10, StreamRequestBody: true, Handler: func(ctx *brisk.RequestCtx) {
			ctx.SetBodyStream(ctx.RequestBodyStream(), -1)
		}})
		const text = "eleven long"
		for _, body := range []io.Reader{strings.NewReader(text), iotest.HalfReader(strings.NewReader(text))} {
			resp := must(stdClient.Post(over(url), "", body))
			resp.Body.Close()
			equal(t, "the status", resp.StatusCode, 413)
		}
		equal(t, "the echo", bodyOf(t, must(stdClient.Post(over(streaming), "", strings.NewReader(text)))), text)
	})
}

func TestHostedStreamFlowsUntilThePeerLeaves(t *testing.T) {
	eachProtocol(t, func(t *testing.T, over func(string) string) {
		ended := make(chan struct{})
		url := hosted(t, func(ctx *brisk.RequestCtx) {
			gone := ctx.Context().Done()
			ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
				w.WriteString("a")
				w.Flush()
				<-gone
				close(ended)
			})
		})
		resp := must(stdClient.Get(over(url)))
		equal(t, "the first byte", string(must(io.ReadAll(io.LimitReader(resp.Body, 1)))), "a")
		resp.Body.Close()
		receive(t, ended)
	})
}

func TestHostedStreamThatFailsIsCut(t *testing.T) {
	eachProtocol(t, func(t *testing.T, over func(string) string) {
		url := over(hosted(t, func(ctx *brisk.RequestCtx) { ctx.SetBodyStream(iotest.ErrReader(io.ErrClosedPipe), -1) }))
		resp := must(stdClient.Get(url))
		defer resp.Body.Close()
		_, err := io.ReadAll(resp.Body)
		if resp.ProtoMajor == 2 {
			equal(t, "whether the stream was reset", errors.As(err, new(http2.StreamError)), true)
		} else {
			equal(t, "the error", err, io.ErrUnexpectedEOF)
		}
	})
}

func TestHostedHandlerCanTimeOut(t *testing.T) {
	eachProtocol(t, func(t *testing.T, over func(string) string) {
		causes := make(chan error, 1)
		resp := must(stdClient.Get(over(hosted(t, brisk.TimeoutHandler(func(ctx *brisk.RequestCtx) {
			<-ctx.Context().Done()
			causes <- context.Cause(ctx.Context())
		}, time.Millisecond, "late")))))
		equal(t, "the timeout", fmt.Sprint(resp.StatusCode, bodyOf(t, resp), receive(t, causes)), "408late"+context.DeadlineExceeded.Error())
	})
}

func TestHostedHandlerCanHint(t *testing.T) {
	eachProtocol(t, func(t *testing.T, over func(string) string) {
		equal(t, "the links", hintsFrom(t, over(hosted(t, func(ctx *brisk.RequestCtx) {
			ctx.Response.Header.Set("Link", "</a>")
			equal(t, "the error", ctx.EarlyHints(), nil)
		}))), "103 [</a>] 200 [</a>]")
	})
}

func TestHostedHandlerCanHijack(t *testing.T) {
	_, in := send(t, hosted(t, func(ctx *brisk.RequestCtx) {
		ctx.SetStatusCode(101)
		ctx.Hijack(func(c net.Conn) { io.CopyN(c, c, 5) })
	}), plainGet+"early")
	equal(t, "the status", must(http.ReadResponse(in, nil)).StatusCode, 101)
	equal(t, "the echo", string(must(io.ReadAll(in))), "early")
}

package client

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/message"
)

func TestWaitingReadOfAStreamCanBeEnded(t *testing.T) {
	gone := errors.New("gone")
	for _, head := range []string{chunkedHead, "HTTP/1.1 200 OK\r\n\r\n"} {
		for _, cause := range []error{gone, context.Canceled, ErrTimeout} {
			synctest.Test(t, func(t *testing.T) {
				h := inMemory.serve(t, func(p *peer) {
					p.request()
					p.say(head)
					p.hold()
				})
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				req, resp := h.request("GET", "/"), &message.Response{StreamBody: true}
				req.SetTimeout(time.Minute)
				wantErr(t, h.DoContext(ctx, req, resp), nil)
				stream := resp.BodyStream().(message.ReadCloserWithError)
				switch cause {
				case gone:
					time.AfterFunc(time.Second, func() { stream.CloseWithError(gone) })
				case context.Canceled:
					time.AfterFunc(time.Second, cancel)
				}
				_, err := io.ReadAll(stream)
				wantErr(t, err, cause)
				want(t, "connections", h.ConnsCount(), 0)
			})
		}
	}
}

func TestClosedStreamKeepsItsConnectionOnlyIfTheBodyHadArrived(t *testing.T) {
	for text, kept := range map[string]int{ok("whole"): 1, ok("partial")[:40]: 0} {
		h := inMemory.serve(t, func(p *peer) {
			p.request()
			p.say(text)
			p.hold()
		})
		h.StreamResponseBody, h.MaxResponseBodySize = true, 1
		resp := mustDo(t, h, h.request("GET", "/"))
		stream := resp.BodyStream()
		want(t, "idle before", h.IdleConnsCount(), 0)
		resp.Reset()
		want(t, "connections", h.ConnsCount(), kept)
		_, err := stream.Read(make([]byte, 1))
		wantErr(t, err, errStreamClosed)
	}
}

func TestUpgradedStreamCarriesBytesBothWays(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		h := w.serve(t, func(p *peer) {
			p.request()
			p.say("HTTP/1.1 101 Switching Protocols\r\nUpgrade: echo\r\n\r\nhi ")
			_, _ = io.CopyN(p, p.in, 5)
		})
		h.StreamResponseBody = true
		tunnel := mustDo(t, h, h.request("GET", "/")).BodyStream().(io.ReadWriteCloser)
		io.WriteString(tunnel, "there")
		got, err := io.ReadAll(tunnel)
		wantErr(t, err, nil)
		want(t, "bytes", string(got), "hi there")
		want(t, "connections", h.ConnsCount(), 0)
	})
}

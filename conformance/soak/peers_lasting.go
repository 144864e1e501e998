//go:build linux

package main

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync"
	"time"

	"github.com/brisk/brisk/websocket"
)

// outlasting are the visits that stay open through a reload. Each calls pause once it is open, and goes on afterwards.
var outlasting = map[string]func(v *visit, pause func()) error{
	"WebSocket":              outlastingSocket,
	"event stream":           outlastingResponse(endlessEventsCall, false),
	"event stream, HTTP/2.0": outlastingResponse(endlessEventsCall, true),
	"download":               outlastingResponse(slowDownloadCall, false),
	"download, HTTP/2.0":     outlastingResponse(slowDownloadCall, true),
}

// reloadKind counts them.
var reloadKind = &kind{name: "through-reload"}

// holdOpen returns when each of outlasting is open. finish lets them go on, and waits for their end.
// No failure of theirs is excused.
func (t *traffic) holdOpen() (finish func()) {
	var opening, running sync.WaitGroup
	resume := make(chan struct{})
	for name, peer := range outlasting {
		opening.Add(1)
		opened := sync.OnceFunc(opening.Done)
		running.Go(func() {
			defer opened()
			ctx, cancel := context.WithTimeout(t.ctx, t.patience)
			defer cancel()
			v := &visit{traffic: t, ctx: ctx, to: preforkTarget, kind: reloadKind, began: time.Now()}
			if err := peer(v, func() { opened(); <-resume }); err != nil {
				t.fail(wrong("%s, open through a reload: %v", name, err))
			}
			t.tally.visited(reloadKind)
		})
	}
	opening.Wait()
	return func() { close(resume); running.Wait() }
}

func outlastingSocket(v *visit, pause func()) error {
	s, err := v.dialSocket()
	if err != nil {
		return err
	}
	defer s.CloseNow()
	pause()
	if err := s.talk(v, smallBody); err != nil {
		return err
	}
	return s.Close(v.ctx, websocket.StatusNormalClosure, "")
}

// longSteps is how many events, or pieces of a download, the server sends in the time that a reload takes.
const longSteps = int((workerYouth + drainHold) / eventPause)

func slowDownloadCall() *call { return get("paced", largeBody) }

// endlessEventsCall wants the events of the time that a reload takes. The stream has more.
func endlessEventsCall() *call {
	c := get("ticks", 0)
	c.want = bytes.Repeat([]byte("data: "+c.token+"\n\n"), longSteps)
	return c
}

func outlastingResponse(newCall func() *call, http2 bool) func(*visit, func()) error {
	return func(v *visit, pause func()) error {
		v.client = "net/http " + protocolName(http2)
		c, through := newCall(), newStandardClient(v.ledger, v.tls, http2)
		dial := through.DialContext
		through.DialContext = func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := dial(ctx, network, addr)
			if err == nil {
				context.AfterFunc(v.ctx, func() { conn.Close() })
			}
			return conn, err
		}
		resp, err := through.RoundTrip(c.request(v.ctx, v.to))
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		pause()
		r := reply{status: resp.StatusCode, token: token(resp.Header.Get(tokenField))}
		r.body, err = io.ReadAll(io.LimitReader(resp.Body, int64(len(c.want))))
		return v.check(c, r, err)
	}
}

package test

import (
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/sse"
	"github.com/brisk/brisk/websocket"
)

func expectEchoAfterKeyUpdate(t *testing.T, r *rekeyer, idle func()) {
	p := newPeer(t, r).send(upgradeRequest)
	p.header("GET")
	expectText(t, p.send(sentHello).in, gotHello)
	idle()
	r.askForUpdate(t)
	expectText(t, p.send(sentHello).in, gotHello)
	equal(t, "answers", r.answers, 1)
}

func TestKeyUpdateIsAnsweredByAWebSocketLongAfterItsLastWrite(t *testing.T) {
	testCertificate() // other tests share it, so it must be dated by the real clock
	opts := &websocket.AcceptOptions{ReadTimeout: time.Hour, WriteTimeout: time.Second}
	for _, handler := range []brisk.RequestHandler{
		func(ctx *brisk.RequestCtx) { _ = websocket.Accept(ctx, opts, echoMessages) },
		func(ctx *brisk.RequestCtx) { _ = websocket.Serve(ctx, opts, websocket.Events{OnMessage: echoMessage}) },
	} {
		synctest.Test(t, func(t *testing.T) {
			expectEchoAfterKeyUpdate(t, rekeyerInBubble(t, &brisk.Server{Handler: handler}), func() { time.Sleep(5 * time.Minute) })
		})
	}
}

func TestKeyUpdateReachesParkedWebSocketsAndEventStreams(t *testing.T) {
	if !hasEngine {
		t.Skip("only the engine reads from the peer of an event stream")
	}
	each(t, []transport{engineTLS, engineListenTLS}, func(t *testing.T, tr transport) {
		s := tr.serveWebSockets(t, nil, websocket.Events{OnMessage: echoMessage})
		expectEchoAfterKeyUpdate(t, newRekeyer(t, dialListener(t, s.listener), true), func() {})

		s, _ = tr.openStreams(t, func(_ *brisk.RequestCtx, s *sse.Stream) { s.SetHeartbeat(time.Millisecond) })
		r := newRekeyer(t, dialListener(t, s.listener), true)
		body := newPeer(t, r).send(get("/")).header("GET").Body
		for want := 1; want <= 3; want++ { // the read deadline has often just passed
			for r.askForUpdate(t); r.answers < want; {
				_, err := io.ReadFull(body, make([]byte, 1))
				must(t, err)
			}
		}
	})
}

//go:build linux

package http2

import (
	"net/http"
	"sync/atomic"
	"testing"

	gorilla "github.com/gorilla/websocket"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
	"github.com/brisk/brisk/proxy"
	"github.com/brisk/brisk/router"
	"github.com/brisk/brisk/websocket"
)

// webSocketPage has each path echo many small messages and one that is larger than any window, and closes.
const webSocketPage = `<!doctype html><body><script>
const messages = [...Array.from({length: 2000}, (_, i) => "" + i), "x".repeat(900000)];
const talk = path => new Promise(resolve => {
	const ws = new WebSocket("wss://" + location.host + path, "chat");
	let right = 0, got = 0;
	ws.onopen = () => messages.forEach(message => ws.send(message));
	ws.onmessage = event => { right += event.data == messages[got++]; if (got == messages.length) ws.close(1000) };
	ws.onclose = event => resolve([path, ws.protocol, right, event.code, event.wasClean].join(":"));
});
Promise.all(["/own", "/gorilla", "/proxied", "/"].map(talk))
	.then(results => document.body.textContent = results.join(" "))
	.finally(() => fetch("/done"));
</script><img src="/hold">`

func echoOwn(ctx *brisk.RequestCtx) {
	opts := &websocket.AcceptOptions{Subprotocols: []string{"chat"}, CompressionMode: websocket.CompressionContextTakeover}
	_ = websocket.Accept(ctx, opts, func(c *websocket.Conn) { // the page shows a refusal
		for {
			kind, message, err := c.Read(c.Context())
			if err != nil || c.Write(c.Context(), kind, message) != nil {
				return
			}
		}
	})
}

func echoGorilla(w http.ResponseWriter, r *http.Request) {
	c, err := (&gorilla.Upgrader{Subprotocols: []string{"chat"}}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer c.Close()
	for {
		kind, message, err := c.ReadMessage()
		if err != nil || c.WriteMessage(kind, message) != nil {
			return
		}
	}
}

func TestChromiumOpensWebSocketsOnStreams(t *testing.T) {
	t.Parallel()
	backend := start(t, "engine-cleartext", &brisk.Server{Handler: echoOwn})
	gateway, err := proxy.New(proxy.Config{Backends: []string{backend.addr.String()}})
	must(t, err)
	defer gateway.Close()

	done, routes := make(chan struct{}), router.New()
	routes.Handle("GET /", func(ctx *brisk.RequestCtx) { ctx.SuccessString("text/html", webSocketPage) })
	routes.Handle("GET /own", echoOwn)
	routes.Handle("GET /gorilla", adaptor.NewFastHTTPHandlerFunc(echoGorilla))
	routes.Handle("GET /proxied", gateway.Handle)
	routes.Handle("GET /done", func(*brisk.RequestCtx) { close(done) })
	routes.Handle("GET /hold", func(ctx *brisk.RequestCtx) { // keeps the page loading, and so the browser from printing it
		select {
		case <-done:
		case <-ctx.Context().Done():
		}
	})
	var onStreams atomic.Int32
	s := start(t, "engine-tls", &brisk.Server{HTTP2WebSockets: true, Handler: func(ctx *brisk.RequestCtx) {
		if ctx.Request.Header.ConnectionUpgrade() && ctx.TLSConnectionState().NegotiatedProtocol == "h2" {
			onStreams.Add(1)
		}
		routes.Serve(ctx)
	}})
	expectText(t, browse(t, s), "/own:chat:2001:1000:true /gorilla:chat:2001:1000:true /proxied:chat:2001:1000:true /::0:1006:false")
	if n := onStreams.Load(); n != 4 {
		t.Errorf("%d of 4 handshakes came over HTTP/2", n)
	}
}

package hub_test

import (
	"context"
	"fmt"
	"log"
	"net"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/hub"
	"github.com/brisk/brisk/memconn"
	"github.com/brisk/brisk/websocket"
)

// Every WebSocket hears what any of them says.
func Example() {
	h := hub.New(hub.Config{})
	server := &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
		_ = websocket.Serve(ctx, nil, websocket.Events{
			OnOpen:    func(c *websocket.Conn) { _ = h.SubscribeWithHistory(c, "room") },
			OnMessage: func(_ *websocket.Conn, _ websocket.MessageType, text []byte) { _ = h.Publish("room", text) },
		})
	}}
	ln := memconn.NewInmemoryListener()
	go server.Serve(ln)
	defer server.Shutdown()

	ctx := context.Background()
	dial := func() *websocket.Conn {
		c, err := websocket.Dial(ctx, "ws://example.test/", &websocket.DialOptions{Dial: func(string) (net.Conn, error) { return ln.Dial() }})
		if err != nil {
			log.Fatal(err)
		}
		return c
	}
	ada, bob := dial(), dial()
	defer ada.CloseNow()
	defer bob.CloseNow()
	if err := ada.Write(ctx, websocket.MessageText, []byte("hello")); err != nil {
		log.Fatal(err)
	}
	_, heard, err := bob.Read(ctx)
	fmt.Println(string(heard), err)
	// Output: hello <nil>
}

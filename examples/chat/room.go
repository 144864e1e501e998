package main

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/hub"
	"github.com/brisk/brisk/sse"
	"github.com/brisk/brisk/websocket"
)

const (
	maxNameLength   = 32 // in characters
	maxMessageBytes = 4 << 10
)

// A room has two topics. Its hub is never closed and gets only UTF-8, so no call of it fails for a connection that is open.
type room struct{ hub *hub.Hub }

// join upgrades to a WebSocket. Serve refuses one that a page of another site has opened, and answers any error itself.
func (r room) join(ctx *brisk.RequestCtx) {
	name := strings.TrimSpace(string(ctx.QueryArgs().Peek("name"))) // a copy: ctx is reused once this returns
	if name == "" || !utf8.ValidString(name) || utf8.RuneCountInString(name) > maxNameLength {
		ctx.Error("A name has 1 to 32 characters.", brisk.StatusBadRequest)
		return
	}
	_ = websocket.Serve(ctx, &websocket.AcceptOptions{MaxMessageSize: maxMessageBytes}, websocket.Events{
		OnOpen: func(c *websocket.Conn) {
			_ = r.hub.SubscribeWithHistory(c, "messages")
			_ = r.hub.Publish("notices", []byte(name+" joined"))
		},
		OnMessage: func(c *websocket.Conn, kind websocket.MessageType, text []byte) {
			if kind != websocket.MessageText {
				c.Close(c.Context(), websocket.StatusUnsupportedData, "only text is welcome")
				return
			}
			message, _ := json.Marshal(map[string]string{"from": name, "text": string(text)}) // strings always encode
			_ = r.hub.Publish("messages", message)
		},
		OnClose: func(*websocket.Conn, error) { _ = r.hub.Publish("notices", []byte(name+" left")) },
	})
}

// streamNotices goes on, for a browser that reconnects, after the last notice that it got.
func (r room) streamNotices(ctx *brisk.RequestCtx) {
	_ = r.hub.SubscribeWithHistory(sse.Open(ctx), "notices") // one that was away for long does without the oldest
}

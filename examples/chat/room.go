package main

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/sse"
	"github.com/brisk/brisk/websocket"
)

const (
	maxNameLength   = 32 // in characters
	maxMessageBytes = 4 << 10
)

type message struct {
	From string `json:"from"`
	Text string `json:"text"`
}

type room struct {
	messages feed[message]
	notices  feed[string]
}

// join upgrades to a WebSocket. Accept refuses one that a page of another site has opened.
func (r *room) join(ctx *brisk.RequestCtx) {
	name := strings.TrimSpace(string(ctx.QueryArgs().Peek("name"))) // a copy: ctx is reused once this returns
	if name == "" || !utf8.ValidString(name) || utf8.RuneCountInString(name) > maxNameLength {
		ctx.Error("A name has 1 to 32 characters.", brisk.StatusBadRequest)
		return
	}
	options := &websocket.AcceptOptions{MaxMessageSize: maxMessageBytes}
	_ = websocket.Accept(ctx, options, func(c *websocket.Conn) { r.talk(c, name) }) // on an error it has answered
}

func (r *room) talk(c *websocket.Conn, name string) {
	r.notices.add(name + " joined")
	defer r.notices.add(name + " left")
	go r.relay(c)
	for {
		kind, text, err := c.Read(c.Context())
		if err != nil {
			return
		}
		if kind != websocket.MessageText {
			c.Close(c.Context(), websocket.StatusUnsupportedData, "only text is welcome")
			return
		}
		r.messages.add(message{name, string(text)})
	}
}

// relay sends c the recent messages and then each new one, until it closes.
func (r *room) relay(c *websocket.Conn) {
	for _, m := range r.messages.follow(c.Context(), 0) {
		text, _ := json.Marshal(m) // strings always encode
		if c.Write(c.Context(), websocket.MessageText, text) != nil {
			return
		}
	}
}

// streamNotices goes on, for a browser that reconnects, after the last notice that it got.
func (r *room) streamNotices(ctx *brisk.RequestCtx) {
	sse.Serve(ctx, func(s *sse.Stream) {
		last, _ := strconv.Atoi(s.LastEventID()) // zero for a newcomer
		for id, notice := range r.notices.follow(s.Context(), last) {
			if s.Send(sse.Event{Name: "notice", ID: strconv.Itoa(id), Data: notice}) != nil {
				return
			}
		}
	})
}

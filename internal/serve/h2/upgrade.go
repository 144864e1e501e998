package h2

import (
	"crypto/rand"
	"encoding/base64"
	"net"
	"slices"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/message"
)

// Routers, proxies and WebSocket libraries know the handshake of HTTP/1.1 (RFC 6455, 4). So a request for a
// WebSocket on a stream (RFC 8441, 5) is turned into that, and its answer is turned back.

// asHTTP1Upgrade rewrites an extended CONNECT for a WebSocket.
func asHTTP1Upgrade(h *fields.RequestHeader) {
	var nonce [16]byte
	rand.Read(nonce[:])
	h.Method, h.Protocol, h.HTTP2 = []byte(message.MethodGet), nil, false
	h.Length, h.Unframed = 0, true
	h.Put(fields.Connection, "Upgrade")
	h.Add(&h.Fields, fields.Other, message.HeaderUpgrade, "websocket")
	h.Set(&h.Fields, fields.Other, message.HeaderSecWebSocketKey, base64.StdEncoding.EncodeToString(nonce[:]))
}

// answerUpgrade sends h, which was made for HTTP/1.1. With end, any but a 101 ends the stream. It needs c.mu.
func (s *stream) answerUpgrade(h *fields.ResponseHeader, end bool) {
	c, status := s.conn, h.Status
	opens := status == message.StatusSwitchingProtocols
	switch {
	case opens:
		h.Status, h.Length, h.Sized = message.StatusOK, 0, false
	case status < message.StatusMultipleChoices: // an ordinary page, which the peer would take for an open tunnel
		h.Status = message.StatusBadRequest
	}
	h.Fields.RemoveFunc(func(f *fields.Field) bool {
		return f.Is(message.HeaderUpgrade) || f.Is(message.HeaderSecWebSocketAccept)
	})
	c.wire.SendResponse(&s.wire, h, c.config.Clock.Now().Date, end && !opens)
	h.Status, s.tunnel.answered = status, true
}

// Hijack implements exchange.Transport. Only the stream of a WebSocket can be given up.
func (s *stream) Hijack(how exchange.Takeover) (net.Conn, error) {
	c, t := s.conn, s.tunnel
	if t == nil {
		return nil, &exchange.Unsupported{
			Reason: "Hijack needs HTTP/1.1, because an HTTP/2 connection carries other requests too",
			Status: message.StatusHTTPVersionNotSupported,
			Text:   "This resource needs HTTP/1.1",
		}
	}
	if how.Respond != nil {
		if err := how.Respond(); err != nil {
			return nil, err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.failure != nil {
		return nil, s.failure
	}
	t.open(how.KeepPoller)
	c.flushAsync()
	return t, nil
}

// dropHijacked resets the tunnels that a shutdown does not wait for, once that is announced.
// Left alone, as a hijacked connection is, they would keep the whole connection open. It needs c.mu.
func (c *Conn) dropHijacked() {
	select {
	case <-c.socket.Lifetime.Announced():
	default:
		return
	}
	for _, open := range slices.Clone(c.wire.Streams()) {
		if s := open.Owner.(*stream); s.tunnel != nil && s.tunnel.hijacked && !s.tunnel.tracked {
			s.reset(exchange.ErrShuttingDown)
		}
	}
}

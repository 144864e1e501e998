//go:build linux

package main

import (
	"context"
	"math/rand/v2"
	"net"
	"net/http"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/websocket"
)

// A socket is a WebSocket to the page that echoes.
type socket struct {
	*websocket.Conn
	token token
}

func (v *visit) dialSocket() (*socket, error) {
	v.client = "WebSocket"
	conn, err := v.ledger.dial(v.ctx, v.to.addr())
	if err != nil {
		return nil, err
	}
	v.use(conn)

	c := get("socket", 0)
	var header brisk.RequestHeader
	var resp brisk.Response
	header.Set(tokenField, string(c.token))
	ws, err := websocket.Dial(v.ctx, v.to.url("ws", c.path), &websocket.DialOptions{
		Dial: func(string) (net.Conn, error) { return conn, nil }, TLSConfig: v.tls, Header: &header, Response: &resp,
		CompressionMode: oneOf(websocket.CompressionDisabled, websocket.CompressionNoContextTakeover, websocket.CompressionContextTakeover),
	})
	if err != nil {
		conn.Close()
		return nil, err
	}
	c.status = http.StatusSwitchingProtocols
	if err := v.check(c, headOf(&resp), nil); err != nil {
		ws.CloseNow()
		return nil, err
	}
	return &socket{ws, c.token}, nil
}

// talk exchanges a few messages.
func (s *socket) talk(v *visit, maxSize int) error {
	v.client = "WebSocket"
	for range 1 + rand.IntN(maxBatch) {
		t := newToken()
		sent, message := oneOf(websocket.MessageText, websocket.MessageBinary), append([]byte(t), t.upload(someSize(maxSize))...)
		// A write fails once the server has said goodbye, and the read tells how it did.
		writeErr := s.Write(v.ctx, sent, message)
		kind, got, err := s.Read(v.ctx)
		switch {
		case err != nil:
			return err
		case writeErr != nil || kind != sent:
			return wrong("a message of type %v came for one of type %v, whose write returned %v", kind, sent, writeErr)
		}
		if err := compare("a message", got, append([]byte(s.token), message...)); err != nil {
			return err
		}
		v.count()
	}
	return nil
}

func converse(v *visit) error {
	s, err := v.dialSocket()
	if err != nil {
		return err
	}
	defer s.CloseNow()
	if err := s.talk(v, 32<<10); err != nil {
		return err
	}
	return s.Close(v.ctx, websocket.StatusNormalClosure, "")
}

// upgrade makes r a WebSocket.
func (r *rawConn) upgrade(ctx context.Context) error {
	c := get("socket", 0)
	c.status = http.StatusSwitchingProtocols
	req := c.request(ctx, r.visit.to)
	req.Header.Set("Connection", "Upgrade")
	req.Header.Set("Upgrade", "websocket")
	req.Header.Set("Sec-WebSocket-Version", "13")
	req.Header.Set("Sec-WebSocket-Key", "c29hayBzb2FrIHNvYWsgIQ==")
	if err := req.Write(r); err != nil {
		return err
	}
	_, err := r.receive(c)
	return err
}

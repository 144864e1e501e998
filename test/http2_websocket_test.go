package test

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
	"github.com/brisk/brisk/proxy"
	"github.com/brisk/brisk/router"
	"github.com/brisk/brisk/websocket"
)

// WebSocket frames. The mask of those that a client sends is zero.
const (
	sentHello, gotHello = "\x81\x85\x00\x00\x00\x00hello", "\x81\x05hello"
	sentClose, gotClose = "\x88\x82\x00\x00\x00\x00\x03\xe8", "\x88\x02\x03\xe8"
)

func (tr transport) handleTunnels(t *testing.T, handler brisk.RequestHandler) *site {
	return tr.start(t, &brisk.Server{Handler: handler, HTTP2WebSockets: true})
}

func (f *framer) askForWebSocket(id uint32, path string, fields ...string) {
	f.request(id, false, "CONNECT", path, append([]string{":protocol: websocket", "sec-websocket-version: 13"}, fields...)...)
}

// expectTunnel returns the header that opens one.
func (f *framer) expectTunnel(id uint32) http.Header {
	f.t.Helper()
	head, header := next[*http2.MetaHeadersFrame](f), http.Header{}
	for _, field := range head.RegularFields() {
		header.Add(field.Name, field.Value)
	}
	equal(f.t, "stream", head.StreamID, id)
	equal(f.t, "status", head.PseudoValue("status"), "200")
	equal(f.t, "the stream has ended", head.StreamEnded(), false)
	for _, name := range []string{"Connection", "Upgrade", "Sec-WebSocket-Accept", "Content-Length", "Content-Type"} {
		equal(f.t, name, header.Get(name), "")
	}
	return header
}

// expectBytes is expectData for any number of frames.
func (f *framer) expectBytes(id uint32, want string) {
	f.t.Helper()
	var got []byte
	for len(got) < len(want) {
		frame := next[*http2.DataFrame](f)
		equal(f.t, "stream", frame.StreamID, id)
		got = append(got, frame.Data()...)
	}
	equal(f.t, "data", string(got), want)
}

func (f *framer) expectStreamEnd(id uint32) {
	f.t.Helper()
	frame := next[*http2.DataFrame](f)
	equal(f.t, "stream", frame.StreamID, id)
	equal(f.t, "an empty last frame", frame.StreamEnded() && len(frame.Data()) == 0, true)
}

func acceptEchoes(ctx *brisk.RequestCtx) {
	_ = websocket.Accept(ctx, &websocket.AcceptOptions{Subprotocols: []string{"chat"}}, echoMessages)
}

// switchTo answers as the upgraders for fasthttp do.
func switchTo(hijacker brisk.HijackHandler) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		ctx.SetStatusCode(101)
		ctx.Response.Header.Set("Upgrade", "websocket")
		ctx.Response.Header.Set("Connection", "Upgrade")
		ctx.Response.Header.Set("Sec-WebSocket-Accept", "proof")
		ctx.Hijack(hijacker)
	}
}

func TestWebSocketsOverHTTP2AreOfferedOnlyOnRequest(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		for offered, status := range map[bool]string{false: "400", true: "200"} {
			f := tr.start(t, &brisk.Server{Handler: acceptEchoes, HTTP2WebSockets: offered}).dialFrames()
			value, stated := next[*http2.SettingsFrame](f).Value(http2.SettingEnableConnectProtocol)
			equal(t, "offered", stated && value == 1, offered)
			f.askForWebSocket(1, "/")
			f.expectStatus(1, status)
		}
	})
}

func TestWebSocketSharesAnHTTP2Connection(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		routes := router.New()
		routes.Handle("GET /ws", acceptEchoes)
		routes.Handle("GET /", sayOK)
		gateway, err := proxy.New(proxy.Config{Backends: []string{engineTCP.handle(t, routes.Serve).listener.Addr().String()}})
		must(t, err)
		defer gateway.Close()

		for _, handler := range []brisk.RequestHandler{routes.Serve, gateway.Handle} {
			s := tr.handleTunnels(t, handler)
			f := s.dialFrames()
			f.askForWebSocket(1, "/ws", "sec-websocket-protocol: other, chat", "origin: https://example.test")
			f.WriteData(1, false, []byte(sentHello)) // before the answer
			equal(t, "subprotocol", f.expectTunnel(1).Get("Sec-WebSocket-Protocol"), "chat")
			f.expectBytes(1, gotHello)

			f.request(3, true, "GET", "/")
			f.expectData(3, "ok")
			f.WriteData(1, false, []byte(sentClose))
			f.expectBytes(1, gotClose)
			f.expectStreamEnd(1)
			f.WriteData(1, true, nil)
			s.await("the connection is idle", func(stats brisk.Stats) bool { return stats.IdleConns == 1 })

			f.askForWebSocket(5, "/ws", "origin: https://other.test")
			f.expectStatus(5, "403")
			f.conn.Close()
		}
	})
}

func TestHTTP2StreamIsUpgradedAsAnyLibraryDoesIt(t *testing.T) {
	const answer = "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: proof\r\n\r\n"
	echo := func(conn net.Conn) { io.Copy(conn, conn) }
	viaNetHTTP := func(before func(http.ResponseWriter), written string) brisk.RequestHandler {
		return adaptor.NewFastHTTPHandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			before(w)
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				io.WriteString(conn, written)
				go func() {
					defer conn.Close()
					echo(conn)
				}()
			}
		})
	}
	upgraders := map[string]brisk.RequestHandler{
		"/response": switchTo(echo),
		"/silent": func(ctx *brisk.RequestCtx) {
			ctx.HijackSetNoResponse(true)
			ctx.Hijack(func(conn net.Conn) {
				for i := range answer {
					io.WriteString(conn, answer[i:i+1])
				}
				echo(conn)
			})
		},
		"/hijack-first": viaNetHTTP(func(http.ResponseWriter) {}, answer),
		"/header-first": viaNetHTTP(func(w http.ResponseWriter) { w.Header().Set("Upgrade", "websocket"); w.WriteHeader(101) }, ""),
	}
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		s := tr.handleTunnels(t, func(ctx *brisk.RequestCtx) {
			h := &ctx.Request.Header
			if ctx.IsGet() && string(h.Protocol()) == "HTTP/1.1" && h.ConnectionUpgrade() && string(h.Peek("Upgrade")) == "websocket" && len(h.Peek("Sec-WebSocket-Key")) == 24 {
				upgraders[string(ctx.Path())](ctx)
			}
		})
		for path := range upgraders {
			f := s.dialFrames()
			f.askForWebSocket(1, path)
			f.expectTunnel(1)
			f.WriteData(1, true, []byte(path))
			f.expectBytes(1, path)
			f.expectStreamEnd(1)
			f.conn.Close()
		}
		s.awaitNoConns()
	})
}

func TestOnlyAnUpgradeOpensAnHTTP2Tunnel(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		s := tr.handleTunnels(t, func(ctx *brisk.RequestCtx) {
			if sayOK(ctx); len(ctx.Path()) > 1 {
				written := ctx.QueryArgs().Peek("written")
				ctx.HijackSetNoResponse(true)
				ctx.Hijack(func(conn net.Conn) { conn.Write(written) })
			}
		})
		f := s.dialFrames()
		f.askForWebSocket(1, "/")
		f.expectStatus(1, "400")
		f.request(3, true, "GET", "/hijack")
		f.expectStatus(3, "505")
		f.askForWebSocket(5, "/hijack?written=HTTP/1.1+403+No%0d%0aContent-Length:+2%0d%0a%0d%0ano")
		f.expectStatus(5, "403")
		f.expectReset(5, http2.ErrCodeNo)
		f.askForWebSocket(7, "/hijack?written=nonsense%0d%0a")
		f.expectReset(7, http2.ErrCodeInternal)
		f.askForWebSocket(9, "/hijack")
		f.expectReset(9, http2.ErrCodeInternal)

		id := uint32(11)
		for _, malformed := range []string{
			":method: CONNECT|:protocol: other|:scheme: https|:path: /", ":method: GET|:protocol: websocket|:scheme: https|:path: /",
			":method: CONNECT|:protocol: websocket|:scheme: https", ":method: CONNECT|:protocol: websocket",
		} {
			f.fields(id, false, append(strings.Split(malformed, "|"), ":authority: example.test"))
			f.expectReset(id, http2.ErrCodeProtocol)
			id += 2
		}
		s.await("the connection is idle", func(stats brisk.Stats) bool { return stats.IdleConns == 1 })
	})
}

// keepTunnel opens one that outlives its hijacker.
func (tr transport) keepTunnel(t *testing.T, settings ...http2.Setting) (*site, *framer, net.Conn) {
	conns := make(chan net.Conn, 1)
	s := tr.start(t, &brisk.Server{HTTP2WebSockets: true, KeepHijackedConns: true, Handler: switchTo(func(conn net.Conn) { conns <- conn })})
	f := s.dialFrames(settings...)
	f.askForWebSocket(1, "/")
	f.expectTunnel(1)
	return s, f, receive(t, conns)
}

func TestHTTP2TunnelIsAConn(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		_, f, conn := tr.keepTunnel(t, streamWindow(3))
		equal(t, "address", conn.RemoteAddr().String(), f.conn.LocalAddr().String())
		buffer := make([]byte, 8)
		conn.SetReadDeadline(time.Now().Add(time.Millisecond))
		_, err := conn.Read(buffer)
		equal(t, "a late read", err, os.ErrDeadlineExceeded)
		conn.SetReadDeadline(time.Time{})
		f.WriteData(1, false, []byte("ab"))
		_, err = io.ReadFull(conn, buffer[:2])
		must(t, err)

		failures := make(chan error, 2)
		go func() { _, err := conn.Read(buffer); failures <- err }()
		go func() { _, err := io.WriteString(conn, "beyond the window"); failures <- err }()
		f.expectData(1, "bey")
		must(t, conn.Close())
		equal(t, "a waiting call", receive(t, failures), net.ErrClosed)
		equal(t, "a waiting call", receive(t, failures), net.ErrClosed)
		f.expectStreamEnd(1)
		f.expectReset(1, http2.ErrCodeNo)

		_, f, conn = tr.keepTunnel(t, streamWindow(0))
		conn.SetWriteDeadline(time.Now().Add(time.Millisecond))
		_, err = conn.Write(buffer)
		equal(t, "a late write", err, os.ErrDeadlineExceeded)
		f.expectReset(1, http2.ErrCodeCancel)
	})
}

func TestHTTP2TunnelThatIsNeverClosedHoldsNoConnection(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		for _, end := range []func(*site, *framer){
			func(_ *site, f *framer) { f.WriteRSTStream(1, http2.ErrCodeCancel); f.sync() },
			func(*site, *framer) {},
			func(s *site, f *framer) {
				go s.Shutdown()
				f.expectReset(1, http2.ErrCodeCancel)
			},
		} {
			s, f, conn := tr.keepTunnel(t)
			end(s, f)
			f.conn.Close()
			s.awaitNoConns()
			_, err := conn.Read(make([]byte, 1))
			equal(t, "the input is cut short", errors.Is(err, io.ErrUnexpectedEOF), true)
		}
	})
}

func TestShutdownTellsAWebSocketOverHTTP2(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		s := tr.handleTunnels(t, acceptEchoes)
		f := s.dialFrames()
		f.askForWebSocket(1, "/")
		f.expectTunnel(1)
		result := make(chan error, 1)
		go func() { result <- s.Shutdown() }()
		equal(t, "the status is 1001", bytes.Contains(next[*http2.DataFrame](f).Data(), []byte("\x03\xe9")), true)
		f.WriteData(1, false, []byte(sentClose))
		f.expectStreamEnd(1)
		f.conn.Close()
		must(t, receive(t, result))
	})
}

// Neither a request's limits nor the guard against floods may take a long talk in small messages for abuse.
func TestHTTP2TunnelOutlastsTheLimitsOfARequest(t *testing.T) {
	inBubbles(t, portableHTTP2, func(t *testing.T, tr transport) {
		const messages = 12_000
		server := &brisk.Server{HTTP2WebSockets: true, ReadTimeout: time.Second, WriteTimeout: time.Second, MaxRequestBodySize: 10, Logger: new(logBook)}
		server.Handler = switchTo(func(conn net.Conn) {
			if _, err := io.CopyN(io.Discard, conn, messages); err == nil {
				io.WriteString(conn, "all")
			}
		})
		f := tr.framesInBubble(t, server)
		f.askForWebSocket(1, "/")
		f.expectTunnel(1)
		time.Sleep(time.Hour)
		out := bufio.NewWriter(f.conn)
		for frames, i := http2.NewFramer(out, nil), 0; i < messages; i++ {
			frames.WriteData(1, false, []byte("a"))
		}
		must(t, out.Flush())
		f.expectData(1, "all")
		f.request(3, true, "GET", "/")
		f.expectStatus(3, "505")
	})
}

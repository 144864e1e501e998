package test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/proxy"
)

func TestProxyEndsATunnelWhosePeerStopsReading(t *testing.T) {
	inBubbles(t, portableHTTP1, func(t *testing.T, tr transport) {
		near, backend := net.Pipe()
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			if _, err := http.ReadRequest(bufio.NewReader(backend)); err == nil {
				io.WriteString(backend, switchingToEcho)
				io.Copy(backend, zeros{})
			}
		}()
		gateway, err := proxy.New(proxy.Config{Backends: []string{"backend.test"}, Dial: func(string) (net.Conn, error) { return near, nil }})
		must(t, err)
		defer gateway.Close()
		p := tr.peerInBubble(t, &brisk.Server{Handler: gateway.Handle})

		p.send(get("/", "Connection: upgrade", "Upgrade: echo")).reply().is(101, "")
		for range 3 { // a slow reader is kept
			time.Sleep(59 * time.Second)
			_, err := io.CopyN(io.Discard, p.in, 1<<20)
			must(t, err)
		}
		expectAfter(t, time.Minute, func() { <-ended })
	})
}

func TestProxyClosesAWebSocketWith1001AtShutdown(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		resume := make(chan struct{})
		s := tr.proxyTo(t, rawBackend(t, func(backend *peer, _ *http.Request) {
			backend.send("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n\x81\x02h")
			<-resume
			backend.send("i")
			io.Copy(io.Discard, backend)
		}))
		p := s.dial().send(get("/", "Connection: upgrade", "Upgrade: websocket"))
		p.reply().is(101, "")
		p.expectText("\x81\x02h")
		result := s.shutDown(t.Context())
		close(resume)
		p.expectText("i\x88\x02\x03\xe9")
		p.Close()
		must(t, receive(t, result))
	})
}

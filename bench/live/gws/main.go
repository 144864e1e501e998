//go:build linux

// Command gws is the live server on github.com/lxzan/gws, with that library's own listener in place of net/http.
package main

import (
	"net"
	"sync"

	"github.com/lxzan/gws"
	"github.com/brisk/brisk/bench/workload"
)

type handler struct {
	gws.BuiltinEventHandler
	mu          sync.Mutex
	subscribers []*gws.Conn
}

func (h *handler) OnMessage(c *gws.Conn, m *gws.Message) {
	defer m.Close()
	message := m.Bytes()
	if m.Opcode == gws.OpcodeText {
		publish := h.broadcast
		if string(message) == "1" {
			publish = h.writeInTurn
		}
		h.mu.Lock()
		message = workload.Obey(message, func() { h.subscribers = append(h.subscribers, c) }, publish)
		h.mu.Unlock()
	}
	_ = c.WriteMessage(m.Opcode, message) // the driver would miss it
}

// broadcast is the faster way for a burst, whose writes to one socket then follow each other. It needs h.mu.
func (h *handler) broadcast() {
	b := gws.NewBroadcaster(gws.OpcodeText, workload.News)
	defer b.Close()
	for _, c := range h.subscribers {
		_ = b.Broadcast(c) // the driver would miss it
	}
}

// writeInTurn spares a single message the goroutine that a Broadcaster starts for each subscriber. It needs h.mu.
func (h *handler) writeInTurn() {
	for _, c := range h.subscribers {
		_ = c.WriteMessage(gws.OpcodeText, workload.News) // the driver would miss it
	}
}

func main() {
	workload.Main(func() error {
		server := gws.NewServer(new(handler), &gws.ServerOption{ReadBufferSize: 256}) // enough for the rows' messages
		server.OnError = func(net.Conn, error) {}                                     // the driver's probe sends no request
		return server.RunListener(workload.Listen())
	})
}

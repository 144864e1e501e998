//go:build linux

// Command gws is the live server on github.com/lxzan/gws, with that library's own listener in place of net/http.
package main

import (
	"net"
	"sync"

	"github.com/lxzan/gws"
	"github.com/brisk/brisk/bench/workload"
)

var loop = workload.Flags.Bool("loop", false, "publish by writing to each subscriber in turn, and not with a Broadcaster")

type handler struct {
	gws.BuiltinEventHandler
	mu          sync.Mutex
	subscribers []*gws.Conn
}

func (h *handler) OnMessage(c *gws.Conn, m *gws.Message) {
	defer m.Close()
	message := m.Bytes()
	if m.Opcode == gws.OpcodeText {
		h.mu.Lock()
		message = workload.Obey(message, func() { h.subscribers = append(h.subscribers, c) }, h.publish)
		h.mu.Unlock()
	}
	_ = c.WriteMessage(m.Opcode, message) // the driver would miss it
}

// publish needs h.mu. The driver misses what fails.
func (h *handler) publish() {
	b := gws.NewBroadcaster(gws.OpcodeText, workload.News)
	defer b.Close()
	for _, c := range h.subscribers {
		if *loop {
			_ = c.WriteMessage(gws.OpcodeText, workload.News)
		} else {
			_ = b.Broadcast(c)
		}
	}
}

func main() {
	workload.Main(func() error {
		server := gws.NewServer(new(handler), &gws.ServerOption{ReadBufferSize: 256}) // enough for the rows' messages
		server.OnError = func(net.Conn, error) {}                                     // the driver's probe sends no request
		return server.RunListener(workload.Listen())
	})
}

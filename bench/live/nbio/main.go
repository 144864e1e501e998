//go:build linux

// Command nbio is the live server on github.com/lesismal/nbio.
package main

import (
	"log"
	"net/http"
	"runtime"
	"sync"

	"github.com/lesismal/nbio/logging"
	"github.com/lesismal/nbio/nbhttp"
	"github.com/lesismal/nbio/nbhttp/websocket"
	"github.com/brisk/brisk/bench/workload"
)

var (
	mu          sync.Mutex
	subscribers []*websocket.Conn
)

func onMessage(c *websocket.Conn, kind websocket.MessageType, message []byte) {
	if kind == websocket.TextMessage {
		mu.Lock()
		message = workload.Obey(message, func() { subscribers = append(subscribers, c) }, publish)
		mu.Unlock()
	}
	_ = c.WriteMessage(kind, message) // the driver would miss it
}

// publish needs mu. The driver misses what fails.
func publish() {
	for _, c := range subscribers {
		_ = c.WriteMessage(websocket.TextMessage, workload.News)
	}
}

func main() {
	workload.Main(func() error {
		logging.SetLevel(logging.LevelError)
		upgrader := websocket.NewUpgrader()
		upgrader.OnMessage(onMessage)
		upgrader.KeepaliveTime = 0 // spares each message the moving of a timer
		config := nbhttp.Config{
			Network: "tcp4", Addrs: []string{*workload.Addr}, MaxLoad: 1 << 20, NPoller: runtime.GOMAXPROCS(0), ReleaseWebsocketPayload: true,
			Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, err := upgrader.Upgrade(w, r, nil); err != nil {
					log.Print(err)
				}
			}),
		}
		config.ServerExecutor = func(f func()) { f() } // on the poller, where a callback must not block, but is far faster
		upgrader.Engine = nbhttp.NewEngine(config)
		if err := upgrader.Engine.Start(); err != nil {
			return err
		}
		select {}
	})
}

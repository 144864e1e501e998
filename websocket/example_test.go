package websocket_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/memconn"
	"github.com/brisk/brisk/websocket"
)

// connect serves handler in memory, and dials it.
func connect(handler func(*websocket.Conn)) (*brisk.Server, *websocket.Conn) {
	ln := memconn.NewInmemoryListener()
	server := &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
		if err := websocket.Accept(ctx, nil, handler); err != nil {
			log.Print(err)
		}
	}}
	go server.Serve(ln)
	c, err := websocket.Dial(context.Background(), "ws://example.test/", &websocket.DialOptions{
		Dial: func(string) (net.Conn, error) { return ln.Dial() },
	})
	if err != nil {
		log.Fatal(err)
	}
	return server, c
}

func Example() {
	ctx := context.Background()
	server, c := connect(func(c *websocket.Conn) {
		for {
			kind, message, err := c.Read(ctx)
			if err != nil || c.Write(ctx, kind, message) != nil {
				return
			}
		}
	})
	defer server.Shutdown()
	defer c.Close(ctx, websocket.StatusNormalClosure, "")

	if err := c.Write(ctx, websocket.MessageText, []byte("hello")); err != nil {
		log.Fatal(err)
	}
	_, echo, err := c.Read(ctx)
	fmt.Println(string(echo), err)
	// Output: hello <nil>
}

func ExampleConn_Writer() {
	ctx := context.Background()
	server, c := connect(func(c *websocket.Conn) {
		if w, err := c.Writer(ctx, websocket.MessageText); err == nil {
			io.WriteString(w, "one message, ")
			io.WriteString(w, "two writes")
			w.Close()
		}
		c.Close(ctx, websocket.StatusNormalClosure, "")
	})
	defer server.Shutdown()
	defer c.CloseNow()

	_, message, err := c.Read(ctx)
	fmt.Println(string(message), err)
	// Output: one message, two writes <nil>
}

// A handler that only writes calls CloseRead, and runs until its connection ends.
func ExampleConn_CloseRead() {
	ctx := context.Background()
	server, c := connect(func(c *websocket.Conn) {
		c.CloseRead(ctx)
		for ticks := time.Tick(time.Minute); ; {
			select {
			case <-ticks:
				c.Write(ctx, websocket.MessageText, []byte("tick"))
			case <-c.Context().Done():
				return
			}
		}
	})
	go server.Shutdown()

	_, _, err := c.Read(ctx)
	fmt.Println(websocket.CloseStatus(err) == websocket.StatusGoingAway)
	// Output: true
}

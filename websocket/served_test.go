package websocket

import (
	"context"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/memconn"
)

func TestShutdownWithoutADeadlineEndsWhateverTheHandlerDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck, accepted := make(chan struct{}), make(chan *Conn)
		defer close(stuck)
		server := &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
			_ = Accept(ctx, nil, func(c *Conn) { // a refusal fails the dial
				accepted <- c
				<-stuck
			})
		}}
		ln := memconn.NewInmemoryListener()
		go server.Serve(ln)
		client, err := Dial(background, "ws://a.test", &DialOptions{Dial: func(string) (net.Conn, error) { return ln.Dial() }})
		must(t, err)
		c := <-accepted
		takes(t, closeTimeout, closeTimeout+2*time.Second, func() { must(t, server.Shutdown()) })
		is(t, context.Cause(c.Context()), context.DeadlineExceeded)
		equal(t, "status", CloseStatus(readError(background, client)), StatusGoingAway)
		time.Sleep(time.Minute) // for the server's clock to stop
	})
}

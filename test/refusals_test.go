package test

import (
	"net"
	"testing"
	"testing/synctest"

	"github.com/brisk/brisk"
)

// A fromOneAddress connection claims to be TCP, so that MaxConnsPerIP counts it.
type fromOneAddress struct{ net.Conn }

func (fromOneAddress) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1} }

func TestRefusalsUnderWayAreLimited(t *testing.T) {
	const limit = 1024
	for status, server := range map[int]*brisk.Server{
		429: {Handler: sayOK, MaxConnsPerIP: 1},
		503: {Handler: sayOK, Concurrency: 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			connect := func() *peer {
				near, far := net.Pipe() // so a refusal lasts until it is read
				go server.ServeConn(fromOneAddress{far})
				synctest.Wait()
				return newPeer(t, near)
			}
			served := connect()
			var last *peer
			for range limit {
				last = connect()
			}
			connect().expectClosed()

			equal(t, "status at the limit", last.reply().StatusCode, status)
			last.Close()
			synctest.Wait()
			equal(t, "status once there is room", connect().reply().StatusCode, status)
			served.send(get("/")).reply().is(200, "ok")
		})
	}
}

package test

import (
	"io"
	"net"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

// crowdSize is enough connections for the server to hold writes back on the engine, and to save memory off it.
const crowdSize = 100

// The handlers return together, as a proxy's do when its backends answer.
func TestCrowdThatReturnsTogetherLosesNoAnswer(t *testing.T) {
	t.Parallel()
	for name, onState := range map[string]func(net.Conn, brisk.ConnState){
		"kept alive":       nil,
		"closed by a hook": closeWhenIdle,
	} {
		t.Run(name, func(t *testing.T) {
			transports := everyTransport
			if onState != nil {
				transports = overHTTP1 // an HTTP/2 connection may be idle before its first request
			}
			eachUnderLoad(t, transports, func(t *testing.T, tr transport) {
				var arrived sync.WaitGroup
				arrived.Add(crowdSize)
				s := tr.start(t, &brisk.Server{ConnState: onState, Handler: func(ctx *brisk.RequestCtx) {
					if ctx.ConnRequestNum() == 1 {
						arrived.Done()
						arrived.Wait()
					}
					ctx.SetBody(ctx.Path())
				}})
				var peers []*peer
				for i := range crowdSize {
					peers = append(peers, s.dial().send(get("/"+strconv.Itoa(i))))
				}
				for i, p := range peers {
					p.reply().is(200, "/"+strconv.Itoa(i))
					if onState == nil {
						p.send(get("/again")).reply().is(200, "/again")
					}
				}
			})
		})
	}
}

func TestRequestsInACrowdMayGrowAndShrink(t *testing.T) {
	eachUnderLoad(t, everyTransport, func(t *testing.T, tr transport) {
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			ctx.SetBodyString(string(ctx.Request.Header.Peek("Note")) + string(ctx.PostBody()))
		})
		for range crowdSize {
			s.dial().send(get("/")).reply().is(200, "")
		}
		p := s.dial()
		for _, size := range []int{1, 1, 200, 1, 3000, 1, 40_000, 1} {
			text := strings.Repeat("x", size)
			p.send(post("/", text, "Note: "+text)).reply().is(200, text+text)
		}
	})
}

// The last write of a response may find the socket full, just before the connection counts as idle.
func TestEndOfAResponseReachesAPeerThatReadsLate(t *testing.T) {
	each(t, []transport{engineUnix, portableUnix}, func(t *testing.T, tr transport) {
		for size := 192 << 10; size <= 256<<10; size += 16 << 10 { // around the room in a Unix socket
			body, arrived, overtaken := strings.Repeat("x", size), make(chan struct{}), make(chan struct{})
			s := tr.start(t, &brisk.Server{ConnState: closeWhenIdle, Handler: func(ctx *brisk.RequestCtx) {
				if string(ctx.Path()) == "/long" {
					close(arrived)
					<-overtaken
					ctx.SetBodyStream(struct{ io.Reader }{strings.NewReader(body)}, -1)
				}
			}})
			late := s.dial().send(get("/long"))
			receive(t, arrived)
			for range 10 * runtime.GOMAXPROCS(0) {
				s.ask(get("/"))
			}
			close(overtaken)
			time.Sleep(50 * time.Millisecond) // the peer is slow
			late.reply().is(200, body)
		}
	})
}

func closeWhenIdle(c net.Conn, state brisk.ConnState) {
	if state == brisk.StateIdle {
		c.Close()
	}
}

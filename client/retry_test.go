package client

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/hook"
	"github.com/brisk/brisk/message"
)

type transportFunc func(*HostClient, *message.Request, *message.Response) (bool, error)

func (f transportFunc) RoundTrip(h *HostClient, req *message.Request, resp *message.Response) (bool, error) {
	return f(h, req, resp)
}

// hangingUp returns a client whose server reads each request, says text and closes.
func hangingUp(t *testing.T, text string) (*HostClient, *atomic.Int32) {
	var seen atomic.Int32
	return inMemory.serve(t, func(p *peer) {
		p.request()
		seen.Add(1)
		p.say(text)
	}), &seen
}

func TestOnlySafeRequestsAreRetried(t *testing.T) {
	for _, c := range []struct {
		method, text string
		stream       bool
		attempts     int32
	}{
		{"GET", "", false, 5}, {"DELETE", "", false, 5}, {"PUT", badResponses["short body"], false, 5},
		{"POST", "", false, 1}, {"PATCH", "", false, 1}, {"PUT", "", true, 1}, {"GET", "junk\r\n\r\n", false, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			h, seen := hangingUp(t, c.text)
			req, start := h.request(c.method, "/"), time.Now()
			if c.stream {
				req.SetBodyStream(strings.NewReader("once"), -1)
			}
			want(t, "failed", h.Do(req, nil) != nil, true)
			want(t, fmt.Sprint(c), seen.Load(), c.attempts)
			if took, full := time.Since(start), 15*minBackoff; c.attempts == 5 && (took <= full/2 || took > full) {
				t.Errorf("backed off for %v", took)
			}
		})
	}
}

func TestRetriesStayInsideTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, _ := hangingUp(t, "")
		h.MaxIdemponentCallAttempts = 1000
		start := time.Now()
		wantErr(t, h.DoTimeout(h.request("GET", "/"), nil, time.Second), ErrConnectionClosed)
		want(t, "in time", time.Since(start) < time.Second, true)
	})
}

func TestNoHookIsAskedAboutAFailedDial(t *testing.T) {
	for _, h2c := range []bool{false, true} {
		h := &HostClient{Addr: "a.test:80", H2C: h2c, Dial: func(string) (net.Conn, error) { return nil, errors.New("refused") }}
		h.RetryIf = func(*message.Request) bool { t.Error("RetryIf was asked"); return true }
		_, failed := h.Do(h.request("GET", "/"), nil).(*ErrDialWithUpstream)
		want(t, "the dial's error is returned", failed, true)
		want(t, "dials", h.PoolStats().DialErrors, 1)
	}
}

func TestHooksDecideRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, seen := hangingUp(t, "")
		var asked []string
		h.RetryIf = func(*message.Request) bool { return true }
		h.MaxIdemponentCallAttempts = 3
		wantErr(t, h.Do(h.request("POST", "/"), nil), ErrConnectionClosed)
		want(t, "attempts", seen.Load(), 3)

		h.RetryIfErr = func(*message.Request, int, error) (bool, bool) { return false, false }
		wantErr(t, h.Do(h.request("GET", "/"), nil), ErrConnectionClosed)
		want(t, "attempts", seen.Load(), 4)

		h.RetryIfErrUpstream = func(_ *message.Request, n int, err error, upstream string) (bool, bool) {
			asked = append(asked, fmt.Sprint(n, err == io.EOF, upstream != ""))
			return false, true
		}
		wantErr(t, h.Do(h.request("POST", "/"), nil), ErrConnectionClosed)
		want(t, "questions", fmt.Sprint(asked), "[1 true true 2 true true]")

		h = inMemory.serve(t, (*peer).hold)
		h.RetryIfErr = func(_ *message.Request, n int, err error) (bool, bool) { return n < 3, err == ErrTimeout }
		start := time.Now()
		wantErr(t, h.DoTimeout(h.request("GET", "/"), nil, time.Second), ErrTimeout)
		want(t, "time with two renewals", time.Since(start), 3*time.Second)
	})
}

// awaitUnquiet returns once what the server did to the idle connection has reached the client's socket.
func awaitUnquiet(h *HostClient) {
	c := h.pool.idle.first.member
	if c.socket != nil {
		c.socket.awaitPeek()
		return
	}
	c.lastUse = c.lastUse.add(-longIdle) // such a connection is checked only once it has been idle
}

func TestConnectionSpoiledWhilePooledIsNoticedBeforeUse(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		for _, answerAfterFailure := range []string{"", ok("unasked")} {
			for _, streamed := range []bool{false, true} {
				pooled, spoiled := make(chan bool), make(chan bool)
				h := w.serve(t, func(p *peer) {
					if p.index > 0 {
						echoPath(p)
						return
					}
					p.request()
					p.say(ok(""))
					if <-pooled; answerAfterFailure == "" {
						p.Close()
					}
					p.say(answerAfterFailure)
					close(spoiled)
					p.hold()
				})
				mustDo(t, h, h.request("GET", "/"))
				close(pooled)
				<-spoiled
				awaitUnquiet(h)
				req := h.request("POST", "/mine")
				if streamed {
					req.SetBodyStream(strings.NewReader(""), -1)
				}
				wantBody(t, h, req, "/mine")
				want(t, "stale", h.PoolStats().Stale, 1)
			}
		}
	})
}

// A heldConn keeps writes until it is flushed, so that two TLS records share a segment.
type heldConn struct {
	net.Conn
	out *bufio.Writer
}

func (c heldConn) Write(p []byte) (int, error) { return c.out.Write(p) }

func (c heldConn) Read(p []byte) (int, error) {
	c.out.Flush()
	return c.Conn.Read(p)
}

func TestExtraResponseBufferedByTLSReachesNobody(t *testing.T) {
	serverConfig, clientConfig := testTLS()
	h := overTCP.serve(t, func(p *peer) {
		p.Conn = tls.Server(heldConn{p.Conn, bufio.NewWriter(p.Conn)}, serverConfig)
		p.in.Reset(p.Conn)
		for r, _ := p.request(); r != nil; r, _ = p.request() {
			p.say(ok(r.URL.Path))
			p.say(ok("extra"))
		}
	})
	h.IsTLS, h.TLSConfig = true, clientConfig
	wantBody(t, h, h.request("POST", "/1"), "/1")
	wantBody(t, h, h.request("POST", "/2"), "/2")
}

func TestRetryAfterARaceWithCloseIsImmediateAndOnANewConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := inMemory.serve(t, func(p *peer) {
			if p.index < 9 {
				p.request()
			} else {
				echoPath(p)
			}
		})
		fill(t, h, 9)
		start := time.Now()
		wantBody(t, h, h.request("GET", "/a"), "/a")
		want(t, "wait", time.Since(start), 0)
	})
}

func TestTransportOfTheUserCanUseThePool(t *testing.T) {
	h := inMemory.serve(t, echoPath)
	h.Transport = transportFunc(func(h *HostClient, req *message.Request, resp *message.Response) (bool, error) {
		want(t, "told the timeout", req.GetTimeOut() > 0 && req.GetTimeOut() <= time.Minute, true)
		cc, err := h.AcquireConn(req.GetTimeOut(), req.ConnectionClose())
		if err != nil {
			return false, err
		}
		want(t, "made just now", time.Since(cc.CreatedTime()) < time.Minute, true)
		want(t, "used before", cc.LastUseTime().IsZero(), h.PoolStats().Reuses == 0)
		w, r := h.AcquireWriter(cc.Conn()), h.AcquireReader(cc.Conn())
		defer h.ReleaseWriter(w)
		defer h.ReleaseReader(r)
		err = errors.Join(req.Write(w), w.Flush(), resp.Read(r))
		cc.Conn().SetDeadline(time.Unix(1, 0))
		h.ReleaseConn(cc)
		return false, err
	})
	req, resp := h.request("GET", "/a"), new(message.Response)
	for range 2 {
		wantErr(t, h.DoTimeout(req, resp, time.Minute), nil)
		want(t, "body", string(resp.Body()), "/a")
	}
	want(t, "the request's own timeout", req.GetTimeOut(), 0)
	want(t, "connections", h.ConnsCount(), 1)
}

var copyOfDefaultTransport = DefaultTransport

func init() { hook.Register(&DefaultTransport, &copyOfDefaultTransport) }

func TestAssigningToACopyOfDefaultTransportTakesEffect(t *testing.T) {
	defer func() { copyOfDefaultTransport = DefaultTransport }()
	copyOfDefaultTransport = transportFunc(func(_ *HostClient, _ *message.Request, resp *message.Response) (bool, error) {
		resp.SetBodyString("mocked")
		return false, nil
	})
	wantBody(t, inMemory.serve(t, echoPath), newRequest("GET", "http://a.test/"), "mocked")
}

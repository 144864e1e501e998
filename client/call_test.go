package client

import (
	"context"
	"crypto/tls"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/message"
)

// stalls are ways to make a call wait for ever, each in another phase.
var stalls = map[string]func(t *testing.T) (*HostClient, *message.Request){
	"dial": func(t *testing.T) (*HostClient, *message.Request) {
		h := inMemory.serve(t, (*peer).hold)
		h.Dial = func(string) (net.Conn, error) {
			<-t.Context().Done()
			return nil, t.Context().Err()
		}
		return h, h.request("GET", "/")
	},
	"pool": func(t *testing.T) (*HostClient, *message.Request) {
		h := inMemory.serve(t, (*peer).hold)
		h.MaxConns, h.MaxConnWaitTimeout = 1, time.Hour
		cc, _ := h.AcquireConn(0, false)
		t.Cleanup(func() { h.CloseConn(cc) })
		return h, h.request("GET", "/")
	},
	"handshake": func(t *testing.T) (*HostClient, *message.Request) {
		h := inMemory.serve(t, (*peer).hold)
		h.IsTLS = true
		return h, h.request("GET", "/")
	},
	"write": func(t *testing.T) (*HostClient, *message.Request) {
		h := inMemory.serve(t, func(*peer) { <-t.Context().Done() })
		req := h.request("PUT", "/")
		req.SetBodyRaw(make([]byte, 5<<20))
		return h, req
	},
	"head": func(t *testing.T) (*HostClient, *message.Request) {
		h := inMemory.serve(t, (*peer).hold)
		return h, h.request("GET", "/")
	},
	"body": func(t *testing.T) (*HostClient, *message.Request) {
		h := inMemory.serve(t, func(p *peer) {
			p.say("HTTP/1.1 200 OK\r\n\r\nso far")
			p.hold()
		})
		return h, h.request("GET", "/")
	},
}

func TestEveryPhaseEndsWithItsCall(t *testing.T) {
	endings := map[string]func(*HostClient, *message.Request) (got, wanted error){
		"DoTimeout": func(h *HostClient, req *message.Request) (error, error) {
			return h.DoTimeout(req, nil, time.Second), ErrTimeout
		},
		"DoDeadline": func(h *HostClient, req *message.Request) (error, error) {
			return h.DoDeadline(req, nil, time.Now().Add(time.Second)), ErrTimeout
		},
		"SetTimeout": func(h *HostClient, req *message.Request) (error, error) {
			req.SetTimeout(time.Second)
			return h.Do(req, nil), ErrTimeout
		},
		"cancel": func(h *HostClient, req *message.Request) (error, error) {
			ctx, cancel := context.WithCancel(context.Background())
			time.AfterFunc(time.Second, cancel)
			return h.DoContext(ctx, req, nil), context.Canceled
		},
		"context deadline": func(h *HostClient, req *message.Request) (error, error) {
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			defer cancel()
			return h.DoContext(ctx, req, nil), context.DeadlineExceeded
		},
	}
	for phase, stall := range stalls {
		for ending, end := range endings {
			for _, transport := range []RoundTripper{nil, transportFunc(DefaultTransport.RoundTrip)} {
				synctest.Test(t, func(t *testing.T) {
					h, req := stall(t)
					h.Transport = transport
					start := time.Now()
					if got, wanted := end(h, req); got != wanted || time.Since(start) != time.Second {
						t.Errorf("%s in %s, wrapped %v: %v after %v", ending, phase, transport != nil, got, time.Since(start))
					}
					want(t, "pending", h.PendingRequests(), 0)
				})
			}
		}
	}
}

func TestClientTimeoutsBoundTheirOwnPhase(t *testing.T) {
	for phase, c := range map[string]struct {
		wait time.Duration
		err  error
	}{"handshake": {time.Second, ErrTLSHandshakeTimeout}, "write": {time.Second, ErrTimeout}, "head": {time.Minute, ErrTimeout}, "body": {time.Minute, ErrTimeout}} {
		synctest.Test(t, func(t *testing.T) {
			h, req := stalls[phase](t)
			h.WriteTimeout, h.ReadTimeout = time.Second, time.Minute
			start := time.Now()
			wantErr(t, h.Do(req, nil), c.err)
			want(t, phase, time.Since(start), c.wait)
		})
	}
}

func TestAnEarlierCallsDeadlineDoesNotEndALaterOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := inMemory.serve(t, answering(func(*http.Request, string) string {
			time.Sleep(700 * time.Millisecond)
			return ok("")
		}))
		for _, timeout := range []time.Duration{time.Second, time.Second, math.MaxInt64, time.Second} {
			wantErr(t, h.DoTimeout(h.request("POST", "/"), nil, timeout), nil)
		}
		mustDo(t, h, h.request("POST", "/"))
		want(t, "dials", h.PoolStats().Dials, 1)
		wantErr(t, h.DoTimeout(h.request("POST", "/"), nil, time.Millisecond), ErrTimeout)
	})
}

func TestCallThatIsOverAlreadySendsNothing(t *testing.T) {
	h := inMemory.serve(t, func(*peer) { t.Error("dialed") })
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []anyClient{h, clientOf(t, h), pipelineOf(t, h), &LBClient{Clients: []BalancingClient{h}}} {
		req := h.request("GET", "/")
		wantErr(t, c.DoTimeout(req, nil, 0), ErrTimeout)
		wantErr(t, c.DoDeadline(req, nil, time.Time{}), ErrTimeout)
		wantErr(t, c.DoContext(ctx, req, nil), context.Canceled)
	}
}

type anyClient interface {
	DoTimeout(*message.Request, *message.Response, time.Duration) error
	DoDeadline(*message.Request, *message.Response, time.Time) error
	DoContext(context.Context, *message.Request, *message.Response) error
}

func TestNobodyGetsAnotherCallersResponse(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		h := w.serve(t, answering(func(r *http.Request, _ string) string {
			time.Sleep(rand.N(300 * time.Microsecond))
			return ok(r.URL.Path)
		}))
		h.MaxConns, h.MaxConnWaitTimeout = 3, time.Minute
		var wg sync.WaitGroup
		for i, c := range []anyClient{h, pipelineOf(t, h)} {
			for g := range 6 {
				wg.Go(func() {
					var resp message.Response
					for n := range 40 {
						path := fmt.Sprintf("/%d/%d/%d", i, g, n)
						req, patience := h.request("GET", path), rand.N(4*time.Millisecond)
						var err error
						switch n % 3 {
						case 0:
							wantErr(t, c.DoTimeout(req, &resp, time.Minute), nil)
						case 1:
							err = c.DoTimeout(req, &resp, patience)
						default:
							ctx, cancel := context.WithTimeout(t.Context(), patience)
							err = c.DoContext(ctx, req, &resp)
							cancel()
						}
						if err == nil {
							want(t, "body", string(resp.Body()), path)
						} else if !errs.IsTimeout(err) {
							t.Error(err)
						}
						req.Reset() // the race detector sees if anything still holds them
						resp.Reset()
					}
				})
			}
		}
		wg.Wait()
	})
}

func TestTraceHearsOfEachPhaseAndSessionsResume(t *testing.T) {
	h := overTLS.serve(t, answering(func(*http.Request, string) string {
		return "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + ok("")
	}))
	var events []string
	note := func(args ...any) { events = append(events, fmt.Sprint(args...)) }
	trace := &Trace{
		ConnectDone:   func(_ string, _ time.Duration, err error) { note("connect:", err) },
		TLSDone:       func(state tls.ConnectionState, _ time.Duration, _ error) { note("resumed:", state.DidResume) },
		GotConn:       func(_ net.Conn, reused bool) { note("reused:", reused) },
		FirstByte:     func(took time.Duration) { note("byte:", took > 0 && took < time.Hour) },
		Informational: func(h *message.ResponseHeader) { note(h.StatusCode(), string(h.Peek("Link"))) },
	}
	c := &Client{TLSConfig: h.TLSConfig, Trace: trace}
	defer c.CloseIdleConnections()
	req := newRequest("GET", "https://"+h.Addr)
	mustDo(t, c, req)
	mustDo(t, c, req)
	wantErr(t, c.DoContext(WithTrace(t.Context(), &Trace{GotConn: func(net.Conn, bool) { note("own") }}), req, nil), nil)
	c.CloseIdleConnections()
	c.sweep() // the session outlasts the HostClient
	mustDo(t, c, req)
	want(t, "events", strings.Join(events, " "), "connect:<nil> resumed:false reused:false byte:true 103</a> reused:true byte:true 103</a> own "+
		"connect:<nil> resumed:true reused:false byte:true 103</a>")

	err := new(Client).Do(req, nil)
	if !strings.Contains(fmt.Sprint(err), "TLS handshake with "+h.Addr) {
		t.Errorf("an unknown certificate gave %v", err)
	}
}

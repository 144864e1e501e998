package exchange_test

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/message"
)

type (
	config  = exchange.Config
	handler = func(*exchange.Exchange)
)

// newConn returns a connection with the given settings, and the list of the hooks' calls.
func newConn(handle handler, set func(*config)) (*exchange.Conn, *[]string) {
	calls := new([]string)
	cfg := &config{Shared: new(exchange.Shared), Limits: exchange.Limits{MaxBodyBytes: 4 << 20}, Hooks: &exchange.Hooks{
		NewExchange: func() *exchange.Exchange {
			x := new(exchange.Exchange)
			x.Bind(nil, new(message.Request), new(message.Response))
			return x
		},
		Handle:      handle,
		HandlerName: func() string { return "test" },
		Log:         func(_ slog.Level, text string, _ ...any) { *calls = append(*calls, text) },
		Rejected:    func(o *exchange.Outcome) { *calls = append(*calls, fmt.Sprint("rejected ", o.Status)) },
	}}
	if set != nil {
		set(cfg)
	}
	cfg.Budget.Configure(cfg)
	conn := &exchange.Conn{Accepted: true}
	near, _ := net.Pipe()
	conn.Open(near, cfg, exchange.NewLifetime())
	return conn, calls
}

func posts(length int, pieces ...string) func(*memory) {
	return func(m *memory) {
		m.X.Request.Header.SetMethod("POST")
		m.X.Request.Header.SetContentLength(length)
		for _, piece := range pieces {
			m.upload <- piece
		}
		if len(pieces) > 0 {
			close(m.upload)
		}
	}
}

func trickles(m *memory) {
	posts(3)(m)
	go func() {
		for range 3 {
			time.Sleep(50 * time.Second)
			m.upload <- "x"
		}
		close(m.upload)
	}()
}

func echo(x *exchange.Exchange) { x.Response.SetBody(x.Request.Body()) }

func endless(x *exchange.Exchange) {
	x.Response.Header.SetContentType("text/event-stream")
	x.Response.SetBodyStreamWriter(func(w *bufio.Writer) {
		for w.WriteString("."); w.Flush() == nil; w.WriteString(".") {
			time.Sleep(time.Minute)
		}
	})
}

func TestATransportGetsEveryLimitTimeoutAndHook(t *testing.T) {
	expects := func(m *memory) {
		posts(2, "hi")(m)
		m.X.Request.Header.Set("Expect", "100-continue")
	}
	for name, c := range map[string]struct {
		set     func(*config)
		request func(*memory)
		handle  handler
		deaf    bool // the peer reads nothing

		want  string // the interim and final statuses, the body, and the hooks' calls
		err   error
		after time.Duration
	}{
		"a body":            {request: posts(-1, "a", "b"), want: "[] 200 ab []"},
		"a declared excess": {request: posts(5 << 20), want: "[] 413 Request body too large [rejected 413]", err: errs.BodyTooLarge},
		"an excess": {
			set: func(c *config) { c.MaxBodyBytes = 1 }, request: posts(-1, "ab"),
			want: "[] 413 Request body too large [rejected 413]", err: errs.BodyTooLarge,
		},
		"a request's own limit": {
			set: func(c *config) {
				c.RequestLimits = func(*exchange.Exchange) exchange.Limits { return exchange.Limits{MaxBodyBytes: 1} }
			},
			request: posts(2, "ab"), want: "[] 413 Request body too large [rejected 413]", err: errs.BodyTooLarge,
		},
		"too many cookies": {
			request: func(m *memory) { m.X.Request.Header.Set("Cookie", strings.Repeat("a=1; ", 9000)) },
			want:    "[] 431 Request header too large [rejected 431]", err: errs.SmallBuffer,
		},
		"too many form values": {
			request: func(m *memory) {
				posts(-1, strings.Repeat("a&", 1<<18))(m)
				m.X.Request.Header.SetContentType("application/x-www-form-urlencoded")
			},
			want: "[] 413 Request body too large [rejected 413]", err: errs.BodyTooLarge,
		},
		"GetOnly and HandleError": {
			set: func(c *config) {
				c.GetOnly, c.HandleError = true, func(x *exchange.Exchange, _ error) { x.Response.SetBodyString("mine") }
			},
			request: posts(1, "a"), want: "[] 400 mine [rejected 400]", err: message.ErrGetOnly,
		},
		"an expectation": {request: expects, want: "[100] 200 hi []"},
		"a refused expectation": {
			set:     func(c *config) { c.Expect = func(*exchange.Exchange) int { return 417 } },
			request: expects, want: "[] 417  [rejected 417]",
		},
		"the last request": {set: func(c *config) { c.MaxRequestsPerConn = 1 }, want: "[] 200  [] last"},
		"a streamed body": {
			set: func(c *config) { c.StreamBodies, c.MaxBodyBytes = true, 1 }, request: posts(4, "ab", "cd"), want: "[] 200 abcd []",
		},
		"a stalled body":  {request: posts(1), want: "[] 408 Request timeout [rejected 408]", err: errTimeout, after: 61 * time.Second},
		"a trickled body": {request: trickles, want: "[] 200 xxx []", after: 150 * time.Second},
		"ReadTimeout": {
			set: func(c *config) { c.ReadTimeout = 70 * time.Second }, request: trickles,
			want: "[] 408 Request timeout [rejected 408]", err: errTimeout, after: 70 * time.Second,
		},
		"a stalled response": {request: posts(1, "a"), deaf: true, want: "[] 200  [] cut", err: errTimeout, after: 61 * time.Second},
		"WriteTimeout": {
			set: func(c *config) { c.WriteTimeout = time.Second }, request: posts(1, "a"), deaf: true,
			want: "[] 200  [] cut", err: errTimeout, after: time.Second,
		},
		"a handler's deadline": {
			handle: func(x *exchange.Exchange) {
				_ = x.SetWriteDeadline(time.Now().Add(time.Hour))
				x.Response.SetBodyString("a")
			},
			deaf: true, want: "[] 200  [] cut", err: errTimeout, after: time.Hour,
		},
		"a handler that has timed out": {
			handle: func(x *exchange.Exchange) {
				late := new(message.Response)
				late.SetBodyString("late")
				x.Abandon(late, context.DeadlineExceeded)
			},
			want: "[] 200 late []",
		},
		"a panic": {
			handle: func(*exchange.Exchange) { panic("boom") },
			want:   "[] 500 Internal Server Error [panic while serving a connection]", err: errAny,
		},
		"a hijack": {handle: func(x *exchange.Exchange) { x.Hijack(func(net.Conn) {}) }, want: "[] 501  [cannot finish a request]"},
		"a pushed response": {
			handle: func(x *exchange.Exchange) {
				x.ResponseHead().Length = -1
				_ = cmp.Or(x.Runner().Push([]byte("a")), x.Runner().Flush(), x.Runner().Push([]byte("b")))
			},
			want: "[] 200 ab []",
		},
		"a pushed response that falls short": {
			handle: func(x *exchange.Exchange) {
				x.ResponseHead().Length = 2
				_ = x.Runner().Push([]byte("a"))
			},
			want: "[] 200 a [] cut", err: io.ErrUnexpectedEOF,
		},
		"a peer that leaves": {
			request: func(m *memory) { time.AfterFunc(time.Second, m.PeerLeft) }, handle: endless,
			want: "[] 200 . [] cut", err: exchange.ErrPeerLeft, after: time.Second,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				handle, room := c.handle, 16
				if handle == nil {
					handle = echo
				}
				if c.deaf {
					room = 0
				}
				conn, calls := newConn(handle, c.set)
				m, start := newMemory(conn, room), time.Now()
				if c.request != nil {
					c.request(m)
				}
				err := m.serve(conn)
				if got := m.describe(*calls); got != c.want || !matches(err, c.err) || time.Since(start) != c.after {
					t.Errorf("got %q and %v after %v, want %q and %v after %v", got, err, time.Since(start), c.want, c.err, c.after)
				}
				if used := conn.Config.Budget.Used(); used != 0 {
					t.Errorf("%d bytes of the budget are still in use", used)
				}
				time.Sleep(time.Hour) // for the goroutines of the bubble to end
			})
		})
	}
}

var errTimeout, errAny = errors.New("a timeout"), errors.New("an error")

func matches(err, want error) bool {
	return errors.Is(err, want) || want == errTimeout && errs.IsTimeout(err) || want == errAny && err != nil
}

func (m *memory) describe(calls []string) string {
	var body strings.Builder
	for len(m.download) > 0 {
		body.WriteString(<-m.download)
	}
	text := fmt.Sprint(m.interim, " ", m.status, " ", body.String(), " ", calls)
	if m.last {
		text += " last"
	}
	if !m.complete {
		text += " cut"
	}
	return text
}

func TestAShutdownReachesTheStreamOfAnyTransport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var request context.Context
		var outcome error
		conn, _ := newConn(func(x *exchange.Exchange) {
			request = x.Context()
			x.OnEnd(func(o *exchange.Outcome) { outcome = o.Err })
			endless(x)
		}, nil)
		m := newMemory(conn, 16)
		go func() { _ = m.serve(conn) }()
		synctest.Wait()
		conn.Lifetime.Drain()
		if request.Err() != nil {
			t.Error("the stream was told before the announcement")
		}
		conn.Lifetime.Announce()
		if cause := context.Cause(request); cause != exchange.ErrShuttingDown {
			t.Errorf("the context's cause is %v", cause)
		}
		conn.Lifetime.CutOff()
		<-m.aborted
		time.Sleep(time.Hour)
		synctest.Wait()
		if outcome != exchange.ErrShuttingDown || m.complete {
			t.Errorf("the outcome is %v, and the response complete: %v", outcome, m.complete)
		}
	})
}

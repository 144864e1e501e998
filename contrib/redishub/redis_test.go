//go:build conformance

package redishub_test

import (
	"bufio"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/contrib/internal/redistest"
	"github.com/brisk/brisk/contrib/redishub"
	"github.com/brisk/brisk/hub"
	"github.com/brisk/brisk/internal/dev/testwait"
	"github.com/brisk/brisk/sse"
	"github.com/brisk/brisk/websocket"
)

// A node is a server with a hub, which subscribes every connection to "news".
type node struct {
	*hub.Hub
	t          *testing.T
	url        string
	subscribed chan error
	resumed    chan struct{}
}

func startNode(t *testing.T, r *redistest.Server) *node {
	ln := redistest.Listen(t)
	n := &node{t: t, url: "http://" + ln.Addr().String(), subscribed: make(chan error, 1), resumed: make(chan struct{}, 8)}
	relay := redishub.New(r.Client(), redishub.Config{Logger: slog.New(slog.DiscardHandler), OnResume: func() { n.resumed <- struct{}{} }})
	n.Hub = hub.New(hub.Config{Relay: relay})
	server := &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
		if string(ctx.Path()) == "/events" {
			n.subscribed <- n.Subscribe(sse.Open(ctx), "news")
		} else {
			_ = websocket.Serve(ctx, nil, websocket.Events{OnOpen: func(c *websocket.Conn) { n.subscribed <- n.Subscribe(c, "news") }})
		}
	}}
	go server.Serve(ln)
	t.Cleanup(func() { server.Shutdown(); n.Close() })
	return n
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A subscriber returns its next message.
type subscriber func() string

func (n *node) webSocket() subscriber {
	c, err := websocket.Dial(n.t.Context(), n.url, &websocket.DialOptions{ReadTimeout: redistest.Patience})
	must(n.t, err)
	n.t.Cleanup(func() { c.CloseNow() })
	must(n.t, <-n.subscribed)
	return func() string {
		_, message, err := c.Read(n.t.Context())
		must(n.t, err)
		return string(message)
	}
}

// events resumes after *lastID, keeps that up to date, and returns the result of Subscribe too.
func (n *node) events(lastID *string) (subscriber, error) {
	req, err := http.NewRequestWithContext(n.t.Context(), "GET", n.url+"/events", nil)
	must(n.t, err)
	req.Header.Set("Last-Event-ID", *lastID)
	resp, err := (&http.Client{Timeout: redistest.Patience}).Do(req)
	must(n.t, err)
	n.t.Cleanup(func() { resp.Body.Close() })
	lines := bufio.NewScanner(resp.Body)
	return func() string {
		for lines.Scan() {
			if name, value, _ := strings.Cut(lines.Text(), ": "); name == "data" {
				return value
			} else if name == "id" {
				*lastID = value
			}
		}
		n.t.Fatalf("the stream has ended: %v", lines.Err())
		return ""
	}, <-n.subscribed
}

func (next subscriber) expect(t *testing.T, want string) {
	t.Helper()
	if got := next(); got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestTwoServersDeliverEachMessageOnceToEachSubscriber(t *testing.T) {
	const count = 500
	r := redistest.New(t)
	nodes := []*node{startNode(t, r), startNode(t, r)}
	var subscribers []subscriber
	for _, n := range nodes {
		must(t, n.Publish("other", nil)) // which waits until the hub listens
		stream, err := n.events(new(string))
		must(t, err)
		subscribers = append(subscribers, stream, n.webSocket())
	}
	must(t, r.Client().Publish(t.Context(), "brisk:hub", "from another program").Err())
	var publishers sync.WaitGroup
	for p, n := range nodes {
		publishers.Go(func() {
			for i := range count {
				if err := n.Publish("news", fmt.Append(nil, p, i)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	publishers.Wait()
	must(t, nodes[0].Publish("news", []byte("end")))

	var first []string
	for _, next := range subscribers {
		var got []string
		var numbers [2]int
		for range len(nodes) * count {
			message := next()
			p := int(message[0] - '0')
			if want := fmt.Sprint(p, numbers[p]); message != want {
				t.Fatalf("got %q, want %q", message, want)
			}
			numbers[p]++
			got = append(got, message)
		}
		next.expect(t, "end")
		if first == nil {
			first = got
		} else if !slices.Equal(got, first) {
			t.Error("two subscribers have different orders")
		}
	}
}

func TestStreamResumesOnAnotherServerButNotAcrossAnOutage(t *testing.T) {
	r := redistest.New(t)
	a, b := startNode(t, r), startNode(t, r)
	must(t, b.Publish("other", nil))
	var lastID string
	onA, err := a.events(&lastID)
	must(t, err)
	onB := b.webSocket()
	must(t, a.Publish("news", []byte("1")))
	must(t, a.Publish("news", []byte("2")))
	onA.expect(t, "1")
	onB.expect(t, "1")
	onB.expect(t, "2")
	resumed, err := b.events(&lastID)
	must(t, err)
	resumed.expect(t, "2")

	r.Kill()
	if a.Publish("news", []byte("lost")) == nil {
		t.Error("Publish succeeds without Redis")
	}
	r.Start()
	testwait.Until(t, "both hubs listen again", func() bool { return len(a.resumed) > 0 && len(b.resumed) > 0 })
	if _, err := b.events(&lastID); err != hub.ErrMissed {
		t.Errorf("resuming across the outage gives %v", err)
	}
	testwait.Until(t, "the client has reconnected", func() bool { return a.Publish("news", []byte("3")) == nil })
	onB.expect(t, "3")
}

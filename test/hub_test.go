package test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/hub"
	"github.com/brisk/brisk/sse"
	"github.com/brisk/brisk/websocket"
)

// A hubSite subscribes each connection to the topics that its query names.
type hubSite struct {
	*site
	*hub.Hub
	joined chan subscription
}

type subscription struct {
	hub.Subscriber
	err error
}

func (tr transport) serveHub(t *testing.T, config hub.Config) *hubSite {
	h := &hubSite{Hub: hub.New(config), joined: make(chan subscription, 1)}
	h.site = tr.handle(t, func(ctx *brisk.RequestCtx) {
		topics := strings.Split(string(ctx.QueryArgs().Peek("topics")), ",")
		join := func(s hub.Subscriber) { h.joined <- subscription{s, h.Subscribe(s, topics...)} }
		opts := &websocket.AcceptOptions{CompressionMode: websocket.CompressionContextTakeover}
		switch string(ctx.Path()) {
		case "/open":
			join(sse.Open(ctx))
		case "/produce":
			sse.Serve(ctx, func(s *sse.Stream) { join(s); <-s.Context().Done() })
		case "/serve":
			_ = websocket.Serve(ctx, opts, websocket.Events{OnOpen: func(c *websocket.Conn) { join(c) }})
		case "/accept":
			_ = websocket.Accept(ctx, opts, func(c *websocket.Conn) { join(c); echoMessages(c) })
		}
	})
	return h
}

// A listener is a subscriber's two ends.
type listener struct {
	subscription
	next   func() (string, error)
	close  func() error
	lastID string
}

// paths are the kinds of subscriber that the transport has.
func (h *hubSite) paths() []string {
	if h.transport.http2 {
		return []string{"/open", "/produce"}
	}
	return []string{"/open", "/produce", "/serve", "/accept"}
}

func (h *hubSite) listen(path, topics string, fields ...string) *listener {
	h.t.Helper()
	l := new(listener)
	if target := path + "?topics=" + topics; path == "/serve" || path == "/accept" {
		c := h.dialWebSocket(target, websocket.DialOptions{})
		l.close, l.next = c.CloseNow, func() (string, error) {
			_, message, err := c.Read(context.Background())
			return string(message), err
		}
	} else {
		p := h.dial().send(get(target, fields...))
		in := bufio.NewReader(p.header("GET").Body)
		l.close, l.next = p.Close, func() (string, error) {
			for {
				line, err := in.ReadString('\n')
				name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
				if err != nil || name == "data" {
					return value, err
				} else if name == "id" {
					l.lastID = value
				}
			}
		}
	}
	l.subscription = receive(h.t, h.joined)
	return l
}

func (l *listener) expect(t *testing.T, messages ...string) {
	t.Helper()
	for _, want := range messages {
		if got, err := l.next(); got != want || err != nil {
			t.Fatalf("got %.40q (%v), want %.40q", got, err, want)
		}
	}
}

func (h *hubSite) publish(topic string, messages ...string) {
	h.t.Helper()
	for _, m := range messages {
		must(h.t, h.Publish(topic, []byte(m)))
	}
}

func TestHubReachesItsSubscribersUntilTheyLeave(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		h, long := tr.serveHub(t, hub.Config{}), strings.Repeat("long", 50_000)
		for _, path := range h.paths() {
			l := h.listen(path, "a,b,a")
			must(t, l.err)
			h.publish("a", "1", "")
			h.publish("other", "no")
			h.publish("b", long, "2")
			h.Unsubscribe(l, "a")
			h.publish("a", "no")
			h.publish("b", "3")
			l.expect(t, "1", "", long, "2", "3")
			must(t, l.close())
			eventually(t, "the subscriber has left", func() bool { return h.Subscribers("b") == 0 })
		}
	})
}

func TestHubKeepsTheOrderOfEachPublisher(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		const publishers, count = 4, 200
		h := tr.serveHub(t, hub.Config{})
		var listeners []*listener
		for _, path := range h.paths() {
			listeners = append(listeners, h.listen(path, "0,1"))
		}
		var publishing sync.WaitGroup
		defer publishing.Wait()
		for p := range publishers {
			publishing.Go(func() {
				for i := range count {
					_ = h.Publish(strconv.Itoa(i%2), fmt.Append(nil, p, i)) // a listener would miss it
				}
			})
		}
		for _, l := range listeners {
			var next [publishers]int
			for range publishers * count {
				text, err := l.next()
				must(t, err)
				var p, i int
				_, err = fmt.Sscan(text, &p, &i)
				must(t, err)
				equal(t, "number", i, next[p])
				next[p]++
			}
		}
	})
}

func TestWhatIsPublishedGoesBeforeWhatFollowsIt(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		h := tr.serveHub(t, hub.Config{})
		for _, path := range h.paths() {
			l := h.listen(path, path)
			h.publish(path, "1")
			if c, ok := l.Subscriber.(*websocket.Conn); ok {
				must(t, c.Write(t.Context(), websocket.MessageText, []byte("2")))
				h.publish(path, "3")
				go c.Close(t.Context(), 4000, "")
			} else {
				s := l.Subscriber.(*sse.Stream)
				must(t, s.Send(sse.Event{Data: "2"}))
				h.publish(path, "3")
				s.Close()
			}
			l.expect(t, "1", "2", "3")
			if _, err := l.next(); err != io.EOF && websocket.CloseStatus(err) != 4000 {
				t.Errorf("%s ends with %v", path, err)
			}
		}
	})
}

func TestSharedFramesMixWithAConnectionsOwnCompression(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		h := tr.serveHub(t, hub.Config{})
		own, shared := strings.Repeat("an echo of some length, ", 40), strings.Repeat("news for everyone! ", 50)
		for mode := range websocket.CompressionMode(3) {
			c := h.dialWebSocket("/accept?topics=a", websocket.DialOptions{CompressionMode: mode})
			must(t, receive(t, h.joined).err)
			for range 2 {
				expectEcho(t, c, []byte(own))
				must(t, h.PublishMessage("a", hub.Message{Data: []byte(shared), Binary: true}))
				kind, got, err := c.Read(t.Context())
				must(t, err)
				equal(t, "the message is whole and binary", string(got) == shared && kind == websocket.MessageBinary, true)
			}
			// A connection that was dialled can subscribe too.
			must(t, h.Subscribe(c, "upstream"))
			h.publish("upstream", shared)
			expectMessage(t, c, shared)
			c.CloseNow()
		}
	})
}

func TestEventStreamResumesFromTheHistory(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		for _, path := range []string{"/open", "/produce"} {
			h := tr.serveHub(t, hub.Config{History: 5})
			h.publish("a", "before")
			l := h.listen(path, "a,b")
			h.publish("a", "1")
			l.expect(t, "1")
			h.publish("b", "2")
			h.publish("other", "no")
			h.publish("a", "3")
			resumed := h.listen(path, "a,b", "Last-Event-ID: "+l.lastID)
			must(t, resumed.err)
			h.publish("b", "4", "5", "6")
			resumed.expect(t, "2", "3", "4", "5", "6")

			late := h.listen(path, "a,b", "Last-Event-ID: "+l.lastID)
			equal(t, "error", late.err, hub.ErrMissed)
			h.publish("a", "7")
			late.expect(t, "3", "4", "5", "6", "7")
		}
	})
}

func TestSubscriberThatNeverReadsIsDroppedAndDelaysNobody(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		h, padding := tr.serveHub(t, hub.Config{MaxQueueBytes: 256 << 10}), strings.Repeat("x", 16<<10)
		for _, path := range h.paths() {
			if path == "/produce" || path == "/accept" {
				continue // they share the others' queue, and each costs megabytes
			}
			deaf, healthy := h.listen(path, path), h.listen(path, path)
			for sent := 0; deaf.Context().Err() == nil; {
				var burst []string
				for range 8 {
					sent++
					burst = append(burst, strconv.Itoa(sent)+padding)
				}
				h.publish(path, burst...)
				healthy.expect(t, burst...)
				if sent > 10_000 {
					t.Fatalf("%s: the subscriber is never dropped", path)
				}
			}
			equal(t, "cause", errors.Is(context.Cause(deaf.Context()), hub.ErrTooSlow), true)
			eventually(t, "it has left", func() bool { return h.Subscribers(path) == 1 })
			must(t, healthy.Context().Err())
			must(t, deaf.close())
		}
	})
}

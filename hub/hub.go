// Package hub publishes messages to the WebSockets and event streams that have subscribed to a topic.
//
// A message is framed, and compressed, once for all its subscribers, and what waits for one connection leaves in one write.
// Publishing never waits for a peer: one that falls too far behind is disconnected.
// Queues share their messages, so many slow subscribers of one topic hold only one copy.
// A Write, Send or Close on a connection comes after what was published to it before.
//
// It imports only internal packages.
package hub

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/brisk/brisk/internal/live"
	"github.com/brisk/brisk/internal/positive"
)

const (
	defaultQueueBytes   = 1 << 20
	defaultHistory      = 1024
	defaultHistoryBytes = 1 << 20
	defaultTopics       = 1024

	// maxName is the most bytes of a topic or of an event's name.
	maxName = 1024
	// catchUpsPerQueue is how often a publisher lets the writes catch up while a queue fills.
	catchUpsPerQueue = 16
)

var (
	// ErrTooSlow is why a subscriber was disconnected whose queue was full.
	// It is the cause of the connection's context, and what a WebSocket's OnClose gets.
	ErrTooSlow = live.ErrTooSlow
	// ErrMissed says that an event stream asked to resume after a message that the history does not hold.
	// The stream is subscribed all the same, and gets what the history has.
	ErrMissed = errors.New("brisk: the history does not reach back to the stream's Last-Event-ID")
	// ErrClosed says that the hub, or the connection that was to be subscribed, is closed.
	ErrClosed = errors.New("brisk: the hub or the subscriber is closed")

	errNotText = errors.New("brisk: a message that is not Binary must be UTF-8")
)

// Config configures [New]. The zero value is ready to use.
type Config struct {
	// MaxQueueBytes is how much may wait for one subscriber, besides what is being written to it: 1 MB by default.
	// A message that finds the queue full closes the connection, with ErrTooSlow. Each counts for 64 bytes more than its size.
	// Queued messages count towards the Server's MaxBufferedBytes, and while that is exceeded a queue is full at 128 KB.
	MaxQueueBytes int
	// MaxTopics is how many topics one connection may subscribe to, 1024 by default.
	MaxTopics int

	// History is how many of the latest messages are kept, of all topics together: 1024 by default, and none if negative.
	History int
	// HistoryBytes limits their size, to 1 MB by default.
	HistoryBytes int

	// Relay joins the hubs of several processes. Without one, a message reaches the subscribers of this hub only.
	Relay Relay
}

// A Subscriber is a *websocket.Conn or an *sse.Stream.
type Subscriber interface {
	live.Subscriber
	// Context ends when the connection does.
	Context() context.Context
}

// A Message is what [Hub.PublishMessage] sends.
type Message struct {
	// Data must be UTF-8 unless Binary is set. Event streams get "\r\n" and "\r" as "\n".
	Data []byte
	// Binary makes it a binary message for WebSockets. Event streams, which carry only text, get it in base64.
	Binary bool
	// Event is the name that event streams get it under; empty means "message". WebSockets do not see it.
	Event string
}

// A Hub is a set of topics. Its methods may be called from any goroutine, and from the callbacks of a WebSocket.
type Hub struct {
	maxQueue, maxTopics int
	origin              uint64
	published           atomic.Uint64
	flusher             live.Flusher
	relay               *relayLink // nil without a Relay

	mu      sync.Mutex // guards what follows, and so puts all messages in one order
	topics  map[string]*topic
	history history
	closed  bool
}

// New returns a hub. One with a Relay runs a goroutine until [Hub.Close]. It panics if a limit other than History is negative.
func New(config Config) *Hub {
	if config.MaxQueueBytes < 0 || config.MaxTopics < 0 || config.HistoryBytes < 0 {
		panic(errors.New("brisk: hub.New: MaxQueueBytes, MaxTopics and HistoryBytes cannot be negative"))
	}
	h := &Hub{
		maxQueue: positive.Or(config.MaxQueueBytes, defaultQueueBytes), maxTopics: positive.Or(config.MaxTopics, defaultTopics),
		origin: rand.Uint64(), topics: map[string]*topic{},
	}
	if config.History >= 0 {
		h.history.maxCount, h.history.maxSize = positive.Or(config.History, defaultHistory), positive.Or(config.HistoryBytes, defaultHistoryBytes)
	}
	if config.Relay != nil {
		h.listen(config.Relay)
	}
	return h
}

// Subscribe has s get what is published to the topics from now on, until it closes. Subscribing again changes nothing.
// After an error other than [ErrMissed], s has been subscribed to none of them.
//
// An event stream that has a Last-Event-ID first gets the later messages of these topics from the history.
// Name all its topics in one call, so that those come in the order in which they were published.
func (h *Hub) Subscribe(s Subscriber, topics ...string) error { return h.subscribe(s, topics, false) }

// SubscribeWithHistory is Subscribe, but a connection that does not resume first gets all that the history has of the topics.
func (h *Hub) SubscribeWithHistory(s Subscriber, topics ...string) error {
	return h.subscribe(s, topics, true)
}

func (h *Hub) subscribe(s Subscriber, names []string, withHistory bool) (err error) {
	for _, name := range names {
		if err := checkTopic(name); err != nil {
			return err
		}
	}
	box := live.OutboxOf(s)
	h.mu.Lock()
	defer h.mu.Unlock()
	joined, err := h.join(box, names)
	if err != nil || len(joined) == 0 {
		return err
	}

	var past []*live.Message
	if stream, ok := s.(interface{ LastEventID() string }); ok && stream.LastEventID() != "" {
		past, err = h.history.after(stream.LastEventID())
	} else if withHistory {
		past = h.history.messages
	}
	var batch live.Batch
	for _, m := range past {
		if joined[m.Topic] {
			box.Replay(m, h.history.maxSize, h.maxQueue, &batch)
		}
	}
	h.flusher.Start(batch)
	return err
}

// join returns the topics that box was not in before. It needs h.mu.
func (h *Hub) join(box *live.Outbox, names []string) (map[string]bool, error) {
	joined := map[string]bool{}
	for _, name := range names {
		if !h.topics[name].has(box) {
			joined[name] = true
		}
	}
	if h.closed {
		return nil, ErrClosed
	} else if box.Groups()+len(joined) > h.maxTopics {
		return nil, fmt.Errorf("brisk: a connection may subscribe to at most %d topics", h.maxTopics)
	}
	for name := range joined {
		t := h.topics[name]
		if t == nil {
			t = &topic{hub: h, name: strings.Clone(name), places: map[*live.Outbox]int32{}}
		}
		if !box.Join(t) {
			return nil, ErrClosed // and it leaves those that it has joined
		}
		t.add(box)
	}
	return joined, nil
}

// Unsubscribe ends the subscriptions of s to the topics. Messages that are queued for it still arrive.
func (h *Hub) Unsubscribe(s Subscriber, topics ...string) {
	box := live.OutboxOf(s)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, name := range topics {
		if t := h.topics[name]; t.has(box) {
			box.Part(t)
			t.remove(box)
		}
	}
}

// Subscribers returns how many connections of this hub have subscribed to the topic.
func (h *Hub) Subscribers(topic string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t := h.topics[topic]; t != nil {
		return len(t.members)
	}
	return 0
}

// Publish sends data, which must be UTF-8, to the topic's subscribers: as a text message, or as an event without a name.
// It keeps a copy of data. The messages of one goroutine arrive in the order in which it published them, whatever their topics.
//
// With a Relay it returns when that has taken the message, or with its error.
func (h *Hub) Publish(topic string, data []byte) error {
	return h.PublishMessage(topic, Message{Data: data})
}

// PublishMessage is Publish for a binary message or a named event.
func (h *Hub) PublishMessage(topic string, message Message) error {
	if err := message.check(topic); err != nil {
		return err
	}
	id := live.ID{Origin: h.origin, Number: h.published.Add(1)}
	if h.relay != nil {
		return h.relay.publish(makePacket(id, topic, message))
	}
	return h.deliver(message.share(id, topic))
}

// share returns a copy that the subscribers can keep. Its strings are copied too, since they may be views of a request.
func (m Message) share(id live.ID, topic string) *live.Message {
	return &live.Message{ID: id, Topic: strings.Clone(topic), Event: strings.Clone(m.Event), Data: bytes.Clone(m.Data), Binary: m.Binary}
}

func (m Message) check(topic string) error {
	if len(m.Event) > maxName || strings.ContainsAny(m.Event, "\r\n") {
		return fmt.Errorf("brisk: the event name %.64q has a line break or more than %d bytes", m.Event, maxName)
	}
	if !m.Binary && !utf8.Valid(m.Data) {
		return errNotText
	}
	return checkTopic(topic)
}

func checkTopic(name string) error {
	if len(name) > maxName {
		return fmt.Errorf("brisk: the topic %.64q has more than %d bytes", name, maxName)
	}
	return nil
}

// deliver queues m for this hub's subscribers.
func (h *Hub) deliver(m *live.Message) error {
	h.mu.Lock()
	if h.closed {
		h.mu.Unlock()
		return ErrClosed
	}
	h.history.add(m)
	var batch live.Batch
	var behind *live.Outbox // the one with the longest queue, if that is long
	filling, longest := false, 0
	if t := h.topics[m.Topic]; t != nil {
		size, step := m.Size(), max(1, h.maxQueue/catchUpsPerQueue)
		for _, box := range t.members {
			waiting := box.Push(m, size, h.maxQueue, &batch)
			filling = filling || waiting >= step && waiting%step < size
			if waiting >= step && waiting > longest {
				behind, longest = box, waiting
			}
		}
	}
	h.mu.Unlock()
	h.flusher.Start(batch)
	// Queueing is far faster than encoding and writing, and a subscriber must not be dropped for the hub's own delay.
	if behind != nil {
		behind.Owner.Prepare(m)
	}
	if filling {
		h.flusher.CatchUp()
	}
	return nil
}

// Close ends all subscriptions, drops the history and stops listening to the Relay. The connections stay open,
// and get what is queued for them. It returns nil.
func (h *Hub) Close() error {
	h.mu.Lock()
	for _, t := range h.topics {
		for _, box := range t.members {
			box.Part(t)
		}
		t.members, t.places = nil, nil
	}
	h.closed, h.topics = true, nil
	h.history.clear()
	h.mu.Unlock()
	if h.relay != nil {
		h.relay.close()
	}
	return nil
}

package hub

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/brisk/brisk/internal/live"
)

// A Relay carries packets between the hubs of several processes, as package redishub in contrib does.
// A hub gets its own packets back from it too, so that all hubs have the same messages in the same order.
type Relay interface {
	// Publish sends packet to every hub that listens. It must be safe for concurrent use, and limit its own time.
	Publish(ctx context.Context, packet []byte) error
	// Listen passes each packet to receive, in order, until ctx ends. It calls interrupted wherever packets may be missing.
	// receive does not keep the bytes, and returns an error for those that no hub has sent.
	Listen(ctx context.Context, receive func(packet []byte) error, interrupted func())
}

// recentIDs is how many messages, at least, are recognised if a relay that has tried again delivers them twice.
const recentIDs = 4096

// A relayLink is a hub's use of its Relay.
type relayLink struct {
	relay   Relay
	ctx     context.Context
	cancel  context.CancelFunc
	stopped chan struct{}

	recent, earlier map[live.ID]struct{} // belong to the goroutine that listens
}

func (h *Hub) listen(relay Relay) {
	l := &relayLink{relay: relay, stopped: make(chan struct{}), recent: map[live.ID]struct{}{}}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	h.relay = l
	receive := func(packet []byte) error {
		m, err := parsePacket(packet)
		if err == nil && l.isNew(m.ID) {
			_ = h.deliver(m) // a closed hub wants none
		}
		return err
	}
	interrupted := func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.history.clear() // so that no stream resumes across the gap without ErrMissed
	}
	go func() {
		defer close(l.stopped)
		relay.Listen(l.ctx, receive, interrupted)
	}()
}

func (l *relayLink) publish(packet []byte) error {
	if l.ctx.Err() != nil {
		return ErrClosed
	}
	return l.relay.Publish(l.ctx, packet)
}

func (l *relayLink) isNew(id live.ID) bool {
	_, isRecent := l.recent[id]
	_, isEarlier := l.earlier[id]
	if len(l.recent) == recentIDs {
		l.recent, l.earlier = make(map[live.ID]struct{}, recentIDs), l.recent
	}
	l.recent[id] = struct{}{}
	return !isRecent && !isEarlier
}

func (l *relayLink) close() {
	l.cancel()
	<-l.stopped
}

// A packet is a packetHead in network order, the topic, the event's name and the data.
// Old and new processes exchange packets during an upgrade, so a change needs a new version.
type packetHead struct {
	Version                  uint8
	Binary                   bool
	ID                       live.ID
	TopicLength, EventLength uint16
}

const packetVersion = 1

var errPacket = errors.New("brisk: the relay delivered something that is no hub's message")

func makePacket(id live.ID, topic string, m Message) []byte {
	head := packetHead{packetVersion, m.Binary, id, uint16(len(topic)), uint16(len(m.Event))}
	packet := make([]byte, 0, binary.Size(head)+len(topic)+len(m.Event)+len(m.Data))
	packet, _ = binary.Append(packet, binary.BigEndian, head) // its size is fixed
	return append(append(append(packet, topic...), m.Event...), m.Data...)
}

func parsePacket(packet []byte) (*live.Message, error) {
	var head packetHead
	n, err := binary.Decode(packet, binary.BigEndian, &head)
	topicEnd := n + int(head.TopicLength)
	eventEnd := topicEnd + int(head.EventLength)
	if err != nil || head.Version != packetVersion || eventEnd > len(packet) {
		return nil, errPacket
	}
	topic, m := string(packet[n:topicEnd]), Message{Data: packet[eventEnd:], Binary: head.Binary, Event: string(packet[topicEnd:eventEnd])}
	if m.check(topic) != nil {
		return nil, errPacket
	}
	return m.share(head.ID, topic), nil
}

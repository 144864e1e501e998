package sse

import (
	"encoding/base64"

	"github.com/brisk/brisk/internal/live"
	"github.com/brisk/brisk/internal/mem"
)

// member gives a Stream its outbox, for package hub, under a name that programs do not see.
type member = live.Member //nolint:unused // as its field

func (s *Stream) outbox() *live.Outbox { return live.OutboxOf(s) }

// A subscriber is a Stream as the owner of its outbox.
type subscriber Stream

func (sub *subscriber) Flush() {
	s := (*Stream)(sub)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.out == nil || s.outbox().Drain() != nil { // the stream has ended
		s.outbox().Discard()
	}
}

func (sub *subscriber) Write(p []byte) error { return (*Stream)(sub).write(p) }

func (sub *subscriber) Drop(cause error) { (*Stream)(sub).abort(cause) }

func (sub *subscriber) Prepare(m *live.Message) { sub.Encode(m) }

func (*subscriber) Encode(m *live.Message) []byte {
	return m.Encode(live.EventText, func() []byte {
		e := Event{Name: m.Event, ID: m.ID.String(), Data: mem.String(m.Data)}
		if m.Binary {
			e.Data = base64.StdEncoding.EncodeToString(m.Data)
		}
		return e.appendTo(make([]byte, 0, len(e.Name)+len(e.Data)+framing))
	})
}

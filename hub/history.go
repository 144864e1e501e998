package hub

import (
	"slices"

	"github.com/brisk/brisk/internal/live"
)

// A history is the latest messages, with none missing in between. The zero value keeps none.
//
// There is one for all topics, since a stream has one Last-Event-ID for all of them.
type history struct {
	maxCount, maxSize int
	messages          []*live.Message // the oldest first
	size              int
}

func (h *history) add(m *live.Message) {
	if h.maxCount == 0 {
		return
	}
	h.messages, h.size = append(h.messages, m), h.size+m.Size()+len(m.Topic)
	for len(h.messages) > h.maxCount || h.size > h.maxSize {
		oldest := h.messages[0]
		h.size -= oldest.Size() + len(oldest.Topic)
		h.messages[0], h.messages = nil, h.messages[1:]
	}
}

func (h *history) clear() { h.messages, h.size = nil, 0 }

// after returns the messages that follow the one with the given ID. If that is not here, it returns all and ErrMissed.
func (h *history) after(lastEventID string) ([]*live.Message, error) {
	if id, ok := live.ParseID(lastEventID); ok {
		for i, m := range slices.Backward(h.messages) {
			if m.ID == id {
				return h.messages[i+1:], nil
			}
		}
	}
	return h.messages, ErrMissed
}

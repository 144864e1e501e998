package hub

import (
	"maps"
	"slices"

	"github.com/brisk/brisk/internal/live"
)

// smallTopic is the room for members below which a topic does not give memory back.
const smallTopic = 64

// A topic exists while it has members. Its hub's lock guards it.
type topic struct {
	hub     *Hub
	name    string
	members []*live.Outbox
	places  map[*live.Outbox]int32 // in members
}

// has may be called on a nil topic.
func (t *topic) has(box *live.Outbox) bool {
	if t == nil {
		return false
	}
	_, ok := t.places[box]
	return ok
}

func (t *topic) add(box *live.Outbox) {
	t.places[box], t.members = int32(len(t.members)), append(t.members, box)
	t.hub.topics[t.name] = t
}

func (t *topic) remove(box *live.Outbox) {
	place, last := t.places[box], len(t.members)-1
	moved := t.members[last]
	t.members[place], t.places[moved] = moved, place
	t.members[last], t.members = nil, t.members[:last]
	delete(t.places, box)
	if last == 0 {
		delete(t.hub.topics, t.name)
	} else if cap(t.members) > max(smallTopic, 8*last) {
		t.members, t.places = slices.Clone(t.members), maps.Collect(maps.All(t.places))
	}
}

// Leave implements live.Group.
func (t *topic) Leave(box *live.Outbox) {
	t.hub.mu.Lock()
	defer t.hub.mu.Unlock()
	if t.has(box) {
		t.remove(box)
	}
}

package live

import (
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
)

const (
	// MaxWrite is the most that Drain writes at once, so that a slow peer's progress shows.
	MaxWrite = 64 << 10
	// overloadedQueue is the limit on a queue while the server's memory budget is exceeded.
	overloadedQueue = 128 << 10
	// keptQueue is the longest queue that is worth reusing.
	keptQueue = 1 << 10
)

// ErrTooSlow is why a connection is closed when its outbox overflows.
var ErrTooSlow = errors.New("brisk: the subscriber fell too far behind")

// An Owner is the connection of an Outbox.
type Owner interface {
	// Flush calls Outbox.Drain as soon as the connection may be written, or else Outbox.Discard. It may block.
	Flush()
	// Encode returns what is sent for m.
	Encode(m *Message) []byte
	// Prepare makes the encoding of m that Encode shares with other connections, if any. Any goroutine may call it.
	Prepare(m *Message)
	// Write sends p, and ends the connection if that fails. It is called by Drain.
	Write(p []byte) error
	// Drop ends the connection at once.
	Drop(cause error)
}

// A Group is a topic, as its subscribers know it.
type Group interface {
	// Leave takes a closed outbox out of the group.
	Leave(*Outbox)
}

// A Member is embedded, under an unexported name, in what can subscribe. It adds no exported method to that.
type Member struct{ box Outbox }

func (m *Member) outbox() *Outbox { return &m.box }

// A Subscriber is anything that embeds a Member.
type Subscriber interface{ outbox() *Outbox }

// OutboxOf returns the outbox of s.
func OutboxOf(s Subscriber) *Outbox { return s.outbox() }

// An Outbox is the messages that wait for one connection, and the groups that it is in. An empty one holds no buffer.
// It is safe for concurrent use. Its lock is taken last, and never held during a write.
type Outbox struct {
	// These are set before any other use.
	Owner  Owner
	Budget *exchange.Budget // of the connection's server, or nil

	mu        sync.Mutex
	queue     atomic.Pointer[queue] // nil if nothing waits; changes, and is used, under mu
	scheduled bool                  // Owner.Flush is to be called or is running, or Hold has put that off
	closed    bool
	groups    []Group

	next *Outbox // in a Batch or a Flusher
}

type queue struct {
	messages []*Message
	size     int // of those that count towards a limit
	replayed int // the size of those that Replay has let in besides
	charged  int // how many of the last messages hold a part of the budget
}

var queues = sync.Pool{New: func() any { return new(queue) }}

func (q *queue) release() {
	for _, m := range q.messages[len(q.messages)-q.charged:] {
		m.uncharge()
	}
	if cap(q.messages) <= keptQueue {
		clear(q.messages)
		*q = queue{messages: q.messages[:0]}
		queues.Put(q)
	}
}

// Push queues m, which counts for size bytes, and has batch see to its writing. It returns the size that waits now.
// If the limit had been reached, it drops the connection instead. A closed outbox ignores it.
func (o *Outbox) Push(m *Message, size, limit int, batch *Batch) (waiting int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return 0
	}
	return o.push(o.openQueue(), m, size, limit, batch)
}

// Replay is Push for a message from a history. Up to allowance bytes of those may wait without counting towards the limit.
func (o *Outbox) Replay(m *Message, allowance, limit int, batch *Batch) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	q, size := o.openQueue(), m.Size()
	if size <= allowance-q.replayed {
		q.replayed, size, limit = q.replayed+size, 0, math.MaxInt
	}
	o.push(q, m, size, limit, batch)
}

// openQueue and push need o.mu.

func (o *Outbox) openQueue() *queue {
	q := o.queue.Load()
	if q == nil {
		q = queues.Get().(*queue)
		o.queue.Store(q)
	}
	return q
}

func (o *Outbox) push(q *queue, m *Message, size, limit int, batch *Batch) (waiting int) {
	if q.size >= limit || q.size >= overloadedQueue && o.Budget != nil && o.Budget.Exceeded() {
		o.closed = true
		o.queue.Swap(nil).release()
		go o.Owner.Drop(ErrTooSlow) // which leaves the groups, and the caller holds their lock
		return 0
	}
	q.messages, q.size = append(q.messages, m), q.size+size
	if q.size > exchange.FreeSize && o.Budget != nil { // so a subscriber that keeps up touches no shared counter
		q.charged++
		m.charge(o.Budget)
	}
	if !o.scheduled {
		o.scheduled = true
		batch.add(o)
	}
	return q.size
}

// Pending reports whether a message waits.
func (o *Outbox) Pending() bool { return o.queue.Load() != nil }

func (o *Outbox) take() *queue {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.queue.Swap(nil)
}

// Drain writes what waits, gathered into as few writes as MaxWrite allows. The caller must be the connection's only writer.
func (o *Outbox) Drain() error {
	q := o.take()
	if q == nil {
		return nil
	}
	defer q.release()
	if len(q.messages) == 1 {
		return o.WriteAll(o.Owner.Encode(q.messages[0]))
	}
	gathered := mem.Get(min(q.size, MaxWrite))
	defer func() { mem.Put(gathered) }()
	for _, m := range q.messages {
		for rest := o.Owner.Encode(m); len(rest) > 0; {
			if len(gathered) == MaxWrite {
				if err := o.Owner.Write(gathered); err != nil {
					return err
				}
				gathered = gathered[:0]
			}
			n := min(len(rest), MaxWrite-len(gathered))
			gathered, rest = append(mem.Grow(gathered, n), rest[:n]...), rest[n:]
		}
	}
	return o.Owner.Write(gathered)
}

// WriteAll gives p to the owner, in pieces of MaxWrite.
func (o *Outbox) WriteAll(p []byte) error {
	for piece := range slices.Chunk(p, MaxWrite) {
		if err := o.Owner.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

// flush writes what waits, and reports whether more has come, for which the caller must flush again.
func (o *Outbox) flush() (again bool) {
	o.Owner.Flush()
	return o.staysScheduled()
}

func (o *Outbox) staysScheduled() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.scheduled = o.Pending()
	return o.scheduled
}

// Hold makes a new outbox keep its messages until Resume.
func (o *Outbox) Hold() { o.scheduled = true }

// Resume ends Hold.
func (o *Outbox) Resume() {
	if o.staysScheduled() {
		go func() {
			for o.flush() {
			}
		}()
	}
}

// Join records that o is in g. It reports false if o is closed.
func (o *Outbox) Join(g Group) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.groups = append(o.groups, g)
	}
	return !o.closed
}

// Part undoes Join.
func (o *Outbox) Part(g Group) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if i := slices.Index(o.groups, g); i >= 0 {
		o.groups = slices.Delete(o.groups, i, i+1)
	}
}

// Groups returns how many groups o is in.
func (o *Outbox) Groups() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.groups)
}

// Close refuses further messages and leaves all groups. What waits can still be drained.
func (o *Outbox) Close() {
	o.mu.Lock()
	groups := o.groups
	o.closed, o.groups = true, nil
	o.mu.Unlock()
	for _, g := range groups {
		g.Leave(o)
	}
}

// Discard is Close, and drops what waits.
func (o *Outbox) Discard() {
	o.Close()
	if q := o.take(); q != nil {
		q.release()
	}
}

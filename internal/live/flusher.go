package live

import (
	"runtime"
	"sync"
)

// A Batch is a list of outboxes that have something to write. The zero value is empty.
type Batch struct{ first, last *Outbox }

func (b *Batch) add(o *Outbox) { b.join(Batch{o, o}) }

func (b *Batch) join(more Batch) {
	if b.first == nil {
		b.first = more.first
	} else {
		b.last.next = more.first
	}
	b.last = more.last
}

func (b *Batch) pop() *Outbox {
	o := b.first
	if b.first, o.next = o.next, nil; b.first == nil {
		b.last = nil
	}
	return o
}

// A Flusher writes outboxes in the order in which they come. The zero value is ready, and an idle one has no goroutine.
//
// One goroutine normally serves the whole list, and messages that are published meanwhile join the writes still to come.
// As in the engine, a spare goroutine is runnable while others wait, so a write that blocks holds up no other.
type Flusher struct {
	mu      sync.Mutex
	waiting Batch
	spare   bool // a goroutine has been started, and has not reached the list yet
}

// Start has the outboxes of batch written.
func (f *Flusher) Start(batch Batch) {
	if batch.first == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.waiting.join(batch)
	f.startSpare()
}

// startSpare needs f.mu.
func (f *Flusher) startSpare() {
	if !f.spare && f.waiting.first != nil {
		f.spare = true
		go f.work()
	}
}

func (f *Flusher) work() {
	f.mu.Lock()
	for f.spare = false; f.waiting.first != nil; {
		o := f.waiting.pop()
		f.startSpare()
		f.mu.Unlock()
		again := o.flush()
		f.mu.Lock()
		if again {
			f.waiting.add(o)
		}
	}
	f.mu.Unlock()
}

// CatchUp returns when the writing of every outbox that waits now has begun. It waits for no peer.
func (f *Flusher) CatchUp() {
	m := &marker{reached: make(chan struct{})}
	o := &Outbox{Owner: m}
	f.Start(Batch{o, o})
	<-m.reached
	runtime.Gosched() // for a write that had begun, and was preempted
}

// A marker owns an outbox that never has a message, so only its Flush is called.
type marker struct {
	Owner
	reached chan struct{}
}

func (m *marker) Flush() { close(m.reached) }

package live

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/brisk/brisk/internal/exchange"
)

// messageOverhead stands for a message's bookkeeping, so that a limit on bytes bounds empty messages too.
const messageOverhead = 64

// A Message is published once and shared by all its subscribers. Its fields must not change after that.
type Message struct {
	ID     ID
	Topic  string
	Event  string // the name of the event, for event streams
	Data   []byte
	Binary bool

	mu        sync.Mutex // makes sure that each encoding is made once
	encodings atomic.Pointer[encoding]

	holders atomic.Int32                    // the queues that have charged for it
	budget  atomic.Pointer[exchange.Budget] // of the first of them
}

// A Format is one way to put a message on the wire. The formats of compressed frames are the bits of their window.
type Format uint8

// The formats that are not compressed.
const (
	PlainFrame Format = iota
	EventText
)

type encoding struct {
	format Format
	bytes  []byte
	next   *encoding
}

// Size is what the message counts for in a queue or a history.
func (m *Message) Size() int { return len(m.Data) + len(m.Event) + messageOverhead }

// charge counts the message against a budget: once, however many queues hold it, and with room for one encoding.
func (m *Message) charge(budget *exchange.Budget) {
	if m.budget.Load() == nil {
		m.budget.CompareAndSwap(nil, budget)
	}
	if m.holders.Add(1) == 1 {
		m.budget.Load().Add(2 * int64(m.Size()))
	}
}

func (m *Message) uncharge() {
	if m.holders.Add(-1) == 0 {
		m.budget.Load().Add(-2 * int64(m.Size()))
	}
}

// Encoded returns the message in the given format, or nil if Encode has not made that yet.
func (m *Message) Encoded(format Format) []byte {
	for e := m.encodings.Load(); e != nil; e = e.next {
		if e.format == format {
			return e.bytes
		}
	}
	return nil
}

// Encode is Encoded, but calls encode if the format has not been made yet.
func (m *Message) Encode(format Format, encode func() []byte) []byte {
	if bytes := m.Encoded(format); bytes != nil {
		return bytes
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.Encoded(format) == nil {
		m.encodings.Store(&encoding{format, encode(), m.encodings.Load()})
	}
	return m.Encoded(format)
}

// An ID tells a message from all others, in any process.
type ID struct {
	Origin uint64 // chosen at random by the hub that published it
	Number uint64
}

const idBase = 36

func (id ID) String() string {
	return strconv.FormatUint(id.Origin, idBase) + "-" + strconv.FormatUint(id.Number, idBase)
}

// ParseID undoes String, and reports whether text has that form.
func ParseID(text string) (ID, bool) {
	first, second, _ := strings.Cut(text, "-")
	origin, err1 := strconv.ParseUint(first, idBase, 64)
	number, err2 := strconv.ParseUint(second, idBase, 64)
	return ID{origin, number}, err1 == nil && err2 == nil
}

package message

import (
	"errors"
	"iter"
	"sync"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/nocopy"
)

// ErrNoArgValue is the error for a number that is asked of an argument that is absent or empty.
var ErrNoArgValue = errors.New("brisk: no value for the given argument")

// Args is the arguments of a query or a form: decoded keys and values, in order. A key may repeat.
//
// The bytes that it returns are valid until it is reset, parsed into, copied into or released.
// It must not be copied (use CopyTo), or used by two goroutines at once.
type Args struct {
	noCopy nocopy.Marker

	list  []arg
	text  rendering
	arena mem.Arena
}

type arg struct {
	key   []byte
	value []byte // never nil, so that Peek tells empty from absent
	bare  bool   // written without '='
}

// maxKeptArgs is the longest list that Reset keeps for reuse.
const maxKeptArgs = 1024

var argsPool = sync.Pool{New: func() any { return new(Args) }}

// AcquireArgs returns an empty Args from a pool.
func AcquireArgs() *Args { return argsPool.Get().(*Args) }

// ReleaseArgs returns a to the pool. Neither a nor any bytes that it returned may be used afterwards.
func ReleaseArgs(a *Args) {
	a.Reset()
	argsPool.Put(a)
}

// Reset removes every argument and keeps the memory for reuse.
func (a *Args) Reset() {
	a.forget()
	a.arena.Reset()
}

// forget empties a, and leaves the bytes in its arena alone.
func (a *Args) forget() {
	clear(a.list) // or stale entries would keep outsized chunks alive
	a.list, a.text = a.list[:0], nil
	if cap(a.list) > maxKeptArgs {
		a.list = nil
	}
}

// CopyTo makes dst a copy of a that shares no memory with it.
func (a *Args) CopyTo(dst *Args) {
	if dst == a {
		return
	}
	dst.Reset()
	for _, item := range a.list {
		copied := dst.withValue(mem.String(item.value))
		copied.bare = item.bare
		dst.add(mem.String(item.key), copied)
	}
}

// Len returns the number of arguments, counting each repeat of a key.
func (a *Args) Len() int { return len(a.list) }

// All yields each key and value in order. The arguments must not be changed meanwhile.
func (a *Args) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for i := 0; i < len(a.list); i++ {
			if !yield(a.list[i].key, a.list[i].value) {
				return
			}
		}
	}
}

// VisitAll calls f with each key and value in order.
//
// Deprecated: Range over All.
func (a *Args) VisitAll(f func(key, value []byte)) {
	for key, value := range a.All() {
		f(key, value)
	}
}

func (a *Args) index(key string) int {
	for i := range a.list {
		if string(a.list[i].key) == key {
			return i
		}
	}
	return -1
}

// Has reports whether there is an argument with the given key, with a value or without.
func (a *Args) Has(key string) bool { return a.index(key) >= 0 }

// HasBytes is Has with a key in bytes.
func (a *Args) HasBytes(key []byte) bool { return a.Has(mem.String(key)) }

// Peek returns the first value for key. It is nil only if the key is absent.
func (a *Args) Peek(key string) []byte {
	if i := a.index(key); i >= 0 {
		return a.list[i].value
	}
	return nil
}

// PeekBytes is Peek with a key in bytes.
func (a *Args) PeekBytes(key []byte) []byte { return a.Peek(mem.String(key)) }

// PeekMulti returns every value for key, in a new slice, or nil if the key is absent.
func (a *Args) PeekMulti(key string) [][]byte {
	var values [][]byte
	for i := range a.list {
		if string(a.list[i].key) == key {
			values = append(values, a.list[i].value)
		}
	}
	return values
}

// PeekMultiBytes is PeekMulti with a key in bytes.
func (a *Args) PeekMultiBytes(key []byte) [][]byte { return a.PeekMulti(mem.String(key)) }

// GetUint reads the first value for key with ParseUint. It returns -1 with an error,
// which is ErrNoArgValue if the value is absent or empty.
func (a *Args) GetUint(key string) (int, error) {
	if value := a.Peek(key); len(value) > 0 {
		return ParseUint(value)
	}
	return -1, ErrNoArgValue
}

// GetUintOrZero is GetUint with zero in place of an error.
func (a *Args) GetUintOrZero(key string) int {
	n, _ := a.GetUint(key)
	return max(n, 0)
}

// GetUfloat reads the first value for key with ParseUfloat. It returns -1 with an error,
// which is ErrNoArgValue if the value is absent or empty.
func (a *Args) GetUfloat(key string) (float64, error) {
	if value := a.Peek(key); len(value) > 0 {
		return ParseUfloat(value)
	}
	return -1, ErrNoArgValue
}

// GetUfloatOrZero is GetUfloat with zero in place of an error.
func (a *Args) GetUfloatOrZero(key string) float64 {
	f, _ := a.GetUfloat(key)
	return max(f, 0)
}

// GetBool reports whether the first value for key is "1", or "t", "true", "y" or "yes"
// in lower case, in upper case or with a capital.
func (a *Args) GetBool(key string) bool {
	switch string(a.Peek(key)) {
	case "1", "t", "T", "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES":
		return true
	}
	return false
}

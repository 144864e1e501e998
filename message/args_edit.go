package message

import (
	"slices"

	"github.com/brisk/brisk/internal/mem"
)

// Add appends an argument, even if its key is there already.
func (a *Args) Add(key, value string) { a.add(key, a.withValue(value)) }

// AddBytesK is Add with a key in bytes.
func (a *Args) AddBytesK(key []byte, value string) { a.Add(mem.String(key), value) }

// AddBytesV is Add with a value in bytes.
func (a *Args) AddBytesV(key string, value []byte) { a.Add(key, mem.String(value)) }

// AddBytesKV is Add with a key and a value in bytes.
func (a *Args) AddBytesKV(key, value []byte) { a.Add(mem.String(key), mem.String(value)) }

// AddNoValue is Add for an argument that is written as a bare key, with no '='.
func (a *Args) AddNoValue(key string) { a.add(key, bareArg()) }

// AddBytesKNoValue is AddNoValue with a key in bytes.
func (a *Args) AddBytesKNoValue(key []byte) { a.AddNoValue(mem.String(key)) }

// Set makes value the only one for key. A key that is there already keeps its first place.
func (a *Args) Set(key, value string) { a.set(key, a.withValue(value)) }

// SetBytesK is Set with a key in bytes.
func (a *Args) SetBytesK(key []byte, value string) { a.Set(mem.String(key), value) }

// SetBytesV is Set with a value in bytes.
func (a *Args) SetBytesV(key string, value []byte) { a.Set(key, mem.String(value)) }

// SetBytesKV is Set with a key and a value in bytes.
func (a *Args) SetBytesKV(key, value []byte) { a.Set(mem.String(key), mem.String(value)) }

// SetNoValue is Set for an argument that is written as a bare key, with no '='.
func (a *Args) SetNoValue(key string) { a.set(key, bareArg()) }

// SetBytesKNoValue is SetNoValue with a key in bytes.
func (a *Args) SetBytesKNoValue(key []byte) { a.SetNoValue(mem.String(key)) }

// SetUint is Set with a number. It panics if value is negative.
func (a *Args) SetUint(key string, value int) {
	var digits [20]byte
	a.SetBytesV(key, AppendUint(digits[:0], value))
}

// SetUintBytes is SetUint with a key in bytes.
func (a *Args) SetUintBytes(key []byte, value int) { a.SetUint(mem.String(key), value) }

// Del removes every argument with the given key.
func (a *Args) Del(key string) { a.deleteFrom(0, key) }

// DelBytes is Del with a key in bytes.
func (a *Args) DelBytes(key []byte) { a.Del(mem.String(key)) }

// Sort orders the arguments by key and then by value, with a comparison such as bytes.Compare.
// Those that compare equal keep their order.
func (a *Args) Sort(f func(x, y []byte) int) {
	slices.SortStableFunc(a.list, func(x, y arg) int {
		if order := f(x.key, y.key); order != 0 {
			return order
		}
		return f(x.value, y.value)
	})
}

// SortKeys is Sort by key alone: the values of a key keep their order.
func (a *Args) SortKeys(f func(x, y []byte) int) {
	slices.SortStableFunc(a.list, func(x, y arg) int { return f(x.key, y.key) })
}

func bareArg() arg { return arg{value: []byte{}, bare: true} }

func (a *Args) withValue(value string) arg {
	if value == "" {
		return arg{value: []byte{}}
	}
	return arg{value: mem.Copy(&a.arena, value)}
}

func (a *Args) add(key string, item arg) {
	item.key = mem.Copy(&a.arena, key)
	a.list = append(a.list, item)
}

func (a *Args) set(key string, item arg) {
	i := a.index(key)
	if i < 0 {
		a.add(key, item)
		return
	}
	item.key = a.list[i].key
	a.list[i] = item
	a.deleteFrom(i+1, key)
}

func (a *Args) deleteFrom(start int, key string) {
	kept := slices.DeleteFunc(a.list[start:], func(item arg) bool { return string(item.key) == key })
	a.list = a.list[:start+len(kept)]
}

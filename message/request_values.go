package message

import (
	"io"

	"github.com/brisk/brisk/internal/mem"
)

// userValues is a list, because a request has few. An entry past its end keeps its name's memory.
type userValues []userValue

type userValue struct {
	named bool   // the key is text, and in name
	name  []byte // a copy, so that keys given as bytes cost no allocation
	key   any
	value any
}

// textKey returns a key that is a string or bytes as a string, which must not be kept.
func textKey(key any) (name string, ok bool) {
	if b, ok := key.([]byte); ok {
		return mem.String(b), true
	}
	name, ok = key.(string)
	return name, ok
}

// values returns the list, after a briskdebug build has checked that the request is still in use.
func (req *Request) values() *userValues {
	req.state()
	return &req.userValues
}

func (list userValues) byName(name string) *userValue {
	for i := range list {
		if entry := &list[i]; entry.named && string(entry.name) == name {
			return entry
		}
	}
	return nil
}

func (list userValues) byKey(key any) *userValue {
	if name, ok := textKey(key); ok {
		return list.byName(name)
	}
	for i := range list {
		if entry := &list[i]; !entry.named && entry.key == key {
			return entry
		}
	}
	return nil
}

// set changes the entry if there is one, and otherwise adds one for a value that is not nil.
func (list *userValues) set(entry *userValue, named bool, name string, key, value any) {
	if entry != nil {
		entry.value = value
		return
	}
	if value == nil {
		return
	}
	n := len(*list)
	if n == cap(*list) {
		*list = append(*list, userValue{})
	}
	*list = (*list)[:n+1]
	entry = &(*list)[n]
	entry.named, entry.name, entry.key, entry.value = named, append(entry.name[:0], name...), key, value
}

// remove drops an entry, which may be nil. The last one takes its place.
func (list *userValues) remove(entry *userValue) {
	if entry != nil {
		last := &(*list)[len(*list)-1]
		entry.key, entry.value = nil, nil
		*entry, *last = *last, *entry
		*list = (*list)[:len(*list)-1]
	}
}

func (entry *userValue) get() any {
	if entry == nil {
		return nil
	}
	return entry.value
}

// SetUserValue stores a value with the request, to pass it between handlers. The key must be comparable;
// a string and the same bytes are one key. A value that is an io.Closer is closed when the request is reset.
func (req *Request) SetUserValue(key, value any) {
	entry := req.values().byKey(key)
	name, named := textKey(key)
	if named {
		key = nil
	}
	req.values().set(entry, named, name, key, value)
}

// SetUserValueBytes is SetUserValue for a key of bytes, which it copies.
func (req *Request) SetUserValueBytes(key []byte, value any) {
	name := mem.String(key)
	req.values().set(req.values().byName(name), true, name, nil, value)
}

// UserValue returns the value stored under key, or nil.
func (req *Request) UserValue(key any) any { return req.values().byKey(key).get() }

// UserValueBytes is UserValue for a key of bytes.
func (req *Request) UserValueBytes(key []byte) any {
	return req.values().byName(mem.String(key)).get()
}

// RemoveUserValue removes the value stored under key, without closing it.
func (req *Request) RemoveUserValue(key any) { req.values().remove(req.values().byKey(key)) }

// RemoveUserValueBytes is RemoveUserValue for a key of bytes.
func (req *Request) RemoveUserValueBytes(key []byte) {
	req.values().remove(req.values().byName(mem.String(key)))
}

// ResetUserValues removes every user value, and closes each that is an io.Closer.
func (req *Request) ResetUserValues() {
	// The length is read each time, because Close may use the request.
	for i := 0; i < len(req.userValues); i++ {
		entry := &req.userValues[i]
		value := entry.value
		entry.key, entry.value = nil, nil
		if closer, ok := value.(io.Closer); ok {
			closer.Close()
		}
	}
	req.userValues = req.userValues[:0]
}

// VisitUserValues calls visitor for each user value whose key is a string or bytes. It must not keep the key.
func (req *Request) VisitUserValues(visitor func([]byte, any)) {
	for i := 0; i < len(req.userValues); i++ {
		if entry := &req.userValues[i]; entry.named {
			visitor(entry.name[:len(entry.name):len(entry.name)], entry.value)
		}
	}
}

// VisitUserValuesAll calls visitor for each user value. A key that was given as bytes comes as a string.
func (req *Request) VisitUserValuesAll(visitor func(any, any)) {
	for i := 0; i < len(req.userValues); i++ {
		if entry := &req.userValues[i]; entry.named {
			visitor(string(entry.name), entry.value)
		} else {
			visitor(entry.key, entry.value)
		}
	}
}

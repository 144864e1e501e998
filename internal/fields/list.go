package fields

import "github.com/brisk/brisk/internal/mem"

// maxKeptFields is the longest list whose storage survives a reset.
const maxKeptFields = 256

// A Field is one line of a header. Its bytes live in the header's arena and have no spare capacity.
type Field struct {
	Name, Value []byte
	Kind        Kind
}

// A List holds fields in the order in which they arrived or were added.
type List struct {
	All   []Field
	kinds uint16 // a bit for each kind in All
}

// Reset empties the list.
func (l *List) Reset() {
	if cap(l.All) > maxKeptFields {
		l.All = nil
	}
	l.All, l.kinds = l.All[:0], 0
}

// Append adds a field. It copies nothing.
func (l *List) Append(kind Kind, name, value []byte) {
	l.All = append(l.All, Field{name, value, kind})
	l.kinds |= 1 << (kind % 16)
}

// Has reports whether the list has a field of the given kind.
func (l *List) Has(kind Kind) bool { return l.kinds&(1<<(kind%16)) != 0 }

// First returns the value of the first field of the given kind, or nil.
func (l *List) First(kind Kind) []byte {
	if l.Has(kind) {
		for i := range l.All {
			if l.All[i].Kind == kind {
				return l.All[i].Value
			}
		}
	}
	return nil
}

// HasToken reports whether any field of the given kind lists token.
func (l *List) HasToken(kind Kind, token string) bool {
	if l.Has(kind) {
		for i := range l.All {
			if f := &l.All[i]; f.Kind == kind && HasToken(mem.String(f.Value), token) {
				return true
			}
		}
	}
	return false
}

package fields

import (
	"bytes"
	"slices"

	"github.com/brisk/brisk/internal/mem"
)

// maxKeptFields is the longest list whose storage survives a reset.
const maxKeptFields = 512

// A Field is one line of a header. Its bytes live in the header's arena and have no spare capacity.
type Field struct {
	Name, Value []byte
	Kind        Kind
	Spelled     bool // Name is as it will be shown; a received one may still need normalising
	Local       bool // set by the program, not received
}

// Is reports whether the field has the given name, in any case.
func (f *Field) Is(name string) bool { return EqualFold(mem.String(f.Name), name) }

// A List holds fields in the order in which they arrived or were added.
type List struct {
	All             []Field
	kinds, repeated Kinds
}

// Reset empties the list.
func (l *List) Reset() {
	if cap(l.All) > maxKeptFields {
		l.All = nil
	}
	l.All, l.kinds, l.repeated = l.All[:0], 0, 0
}

// Append adds a field. It copies nothing.
func (l *List) Append(kind Kind, name, value []byte) {
	l.note(kind)
	f := l.next()
	f.Name, f.Value, f.Kind, f.Spelled, f.Local = name, value, kind, false, false
}

// Extend adds n fields for the caller to fill in place, each with kind Other or by SetKind.
func (l *List) Extend(n int) []Field {
	have := len(l.All)
	l.kinds |= 1 << Other
	if cap(l.All)-have < n {
		l.All = append(l.All, make([]Field, n)...)
	}
	l.All = l.All[:have+n]
	return l.All[have:]
}

// SetKind gives a field from Extend its kind.
func (l *List) SetKind(f *Field, kind Kind) {
	f.Kind = kind
	l.note(kind)
}

// next makes room for a field, and leaves all of it to be filled in place. BenchmarkParseBrowserRequest pays for that.
func (l *List) next() *Field {
	n := len(l.All)
	if n == cap(l.All) {
		l.All = append(l.All, Field{})
	}
	l.All = l.All[:n+1]
	return &l.All[n]
}

func (l *List) note(kind Kind) {
	bit := Kinds(1) << (kind % 16)
	l.repeated |= l.kinds & bit
	l.kinds |= bit
}

// Repeats reports whether the list has more than one field of the given kind.
func (l *List) Repeats(kind Kind) bool { return l.repeated.Has(kind) }

// Repeated returns the kinds of which the list has more than one field.
func (l *List) Repeated() Kinds { return l.repeated }

// Has reports whether the list has a field of the given kind.
func (l *List) Has(kind Kind) bool { return l.kinds.Has(kind) }

// Kinds returns the kinds of field that the list has.
func (l *List) Kinds() Kinds { return l.kinds }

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

// Last returns the value of the last field of the given kind, or nil.
func (l *List) Last(kind Kind) []byte {
	var value []byte
	if l.Has(kind) {
		for i := range l.All {
			if l.All[i].Kind == kind {
				value = l.All[i].Value
				if !l.Repeats(kind) {
					break
				}
			}
		}
	}
	return value
}

// Differs reports whether the fields of the given kind have more than one value among them.
func (l *List) Differs(kind Kind) bool {
	first := l.First(kind)
	return slices.ContainsFunc(l.All, func(f Field) bool { return f.Kind == kind && !bytes.Equal(f.Value, first) })
}

// Remove deletes the fields of the given kind.
func (l *List) Remove(kind Kind) {
	if l.Has(kind) {
		l.removeKind(kind)
	}
}

func (l *List) removeKind(kind Kind) { l.RemoveFunc(func(f *Field) bool { return f.Kind == kind }) }

// RemoveFunc deletes the fields that drop picks, and keeps the order of the others, whose kinds drop may change.
func (l *List) RemoveFunc(drop func(*Field) bool) {
	kept := 0
	l.kinds, l.repeated = 0, 0
	for i := range l.All {
		if f := &l.All[i]; !drop(f) {
			l.note(f.Kind)
			if kept < i {
				l.All[kept] = *f
			}
			kept++
		}
	}
	l.All = l.All[:kept]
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

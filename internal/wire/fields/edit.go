package fields

import (
	"encoding/binary"

	"github.com/brisk/brisk/internal/mem"
)

// Clean returns a copy of s in the arena, with a space for each CR, LF and NUL.
func (h *Header) Clean(s string) []byte {
	b := mem.Copy(&h.Arena, s)
	if mayBreakLine(mem.Bytes(s)) {
		blankLineBreaks(b)
	}
	return b
}

func blankLineBreaks(b []byte) {
	for i, c := range b {
		if c == '\r' || c == '\n' || c == 0 {
			b[i] = ' '
		}
	}
}

// mayBreakLine reports whether b has a byte up to CR. It tests eight at a time, which BenchmarkSetContentType pays for.
func mayBreakLine(b []byte) bool {
	const low = ones * ('\r' + 1)
	if len(b) < 8 {
		for _, c := range b {
			if c <= '\r' {
				return true
			}
		}
		return false
	}
	word := binary.LittleEndian.Uint64(b[len(b)-8:])
	found := (word - low) &^ word
	for ; len(b) > 8; b = b[8:] {
		word = binary.LittleEndian.Uint64(b)
		found |= (word - low) &^ word
	}
	return found&highs != 0
}

// Replace points *text at a clean copy of s. What it pointed at stays valid, and is kept if it is the same.
func (h *Header) Replace(text *[]byte, s string) {
	if string(*text) != s {
		*text = h.Clean(s)
	}
}

// Put makes value the only field of its kind. An empty value leaves none.
func (h *Header) Put(kind Kind, value string) {
	switch list := &h.Fields; {
	case value == "":
		list.Remove(kind)
	case list.Has(kind):
		h.replaceAll(list, list.find(0, kind, "", false), kind, "", value)
	default:
		list.appendLocal(kind, kind.Name(), h.Clean(value))
	}
}

// Find returns the index of the first field of list, from the given one on, with this kind and name, or -1.
func (h *Header) Find(list *List, from int, kind Kind, name string) int {
	if h.renamed {
		name = asToken(name)
	}
	return list.find(from, kind, name, h.KeepNameCase)
}

// find takes an empty name to match every field of a kind but Other.
func (l *List) find(from int, kind Kind, name string, exact bool) int {
	byKind := kind != Other && (!exact || name == "")
	rest := l.All[from:]
	for i := range rest {
		if f := &rest[i]; f.Kind == kind && (byKind || len(f.Name) == len(name) && sameName(mem.String(f.Name), name, exact)) {
			return from + i
		}
	}
	return -1
}

func sameName(a, b string, exact bool) bool { return a == b || !exact && EqualFold(a, b) }

// Get returns the value of the first field of list with this kind and name, or nil.
func (h *Header) Get(list *List, kind Kind, name string) []byte {
	if kind != Other || h.renamed {
		if i := h.Find(list, 0, kind, name); i >= 0 {
			return list.All[i].Value
		}
		return nil
	}
	all := list.All // the usual case has a loop of its own, which BenchmarkPeek pays for
	for i := range all {
		if f := &all[i]; len(f.Name) == len(name) && f.Kind == Other && sameName(mem.String(f.Name), name, h.KeepNameCase) {
			return f.Value
		}
	}
	return nil
}

// AppendValues appends the value of each field of list with this kind and name.
func (h *Header) AppendValues(dst [][]byte, list *List, kind Kind, name string) [][]byte {
	for i := h.Find(list, 0, kind, name); i >= 0; i = h.Find(list, i+1, kind, name) {
		dst = append(dst, list.All[i].Value)
	}
	return dst
}

// Joined returns the value of a field that is a list: all its lines, joined by commas (RFC 9110, 5.3), or nil.
func (h *Header) Joined(kind Kind, name string) []byte {
	list := &h.Fields
	first := h.Find(list, 0, kind, name)
	if first < 0 {
		return nil
	}
	if h.Find(list, first+1, kind, name) < 0 {
		return list.All[first].Value
	}
	text := h.Scratch().Text[:0]
	for i := first; i >= 0; i = h.Find(list, i+1, kind, name) {
		value := list.All[i].Value
		if len(text) > 0 && len(value) > 0 {
			text = append(text, ", "...)
		}
		text = append(text, value...)
	}
	return h.Show(text)
}

// Codings returns the whole of the Content-Encoding field, or nil.
func (h *Header) Codings() []byte {
	if !h.Fields.Has(ContentEncoding) {
		return nil
	}
	return h.Joined(ContentEncoding, "")
}

// Add appends a field to list. A field with no name cannot be written, and is left out.
func (h *Header) Add(list *List, kind Kind, name, value string) {
	if name == "" {
		return
	}
	both := h.Arena.Keep(append(append(h.Arena.Room(len(name)+len(value)), name...), value...))
	ownName, ownValue := both[:len(name):len(name)], both[len(name):]
	if !isPlainlyNormal(mem.Bytes(name)) {
		h.spell(ownName, name)
	}
	if mayBreakLine(mem.Bytes(value)) {
		blankLineBreaks(ownValue)
	}
	list.appendLocal(kind, ownName, ownValue)
}

// Set makes value the only field of list with this kind and name, in the place of the first.
func (h *Header) Set(list *List, kind Kind, name, value string) {
	if i := h.Find(list, 0, kind, name); i >= 0 {
		h.replaceAll(list, i, kind, name, value)
	} else {
		h.Add(list, kind, name, value)
	}
}

// SetNormal is Set for a field of kind Other whose name is in normal form and never changes, and so is neither checked nor copied.
func (h *Header) SetNormal(name []byte, value string) {
	if list := &h.Fields; list.Has(Other) && h.Find(list, 0, Other, mem.String(name)) >= 0 {
		h.Set(list, Other, mem.String(name), value)
	} else {
		list.appendLocal(Other, name, h.Clean(value))
	}
}

func (h *Header) replaceAll(list *List, first int, kind Kind, name, value string) {
	h.Replace(&list.All[first].Value, value)
	list.All[first].Local = true
	if list.Repeats(kind) && first+1 < len(list.All) {
		h.removeFrom(list, first+1, kind, name)
	}
}

// Del removes the fields of list with this kind and name.
func (h *Header) Del(list *List, kind Kind, name string) { h.removeFrom(list, 0, kind, name) }

func (h *Header) removeFrom(list *List, from int, kind Kind, name string) {
	next := h.Find(list, from, kind, name)
	if next < 0 {
		return
	}
	i := -1
	list.RemoveFunc(func(*Field) bool {
		i++
		if i != next {
			return false
		}
		next = h.Find(list, i+1, kind, name)
		return true
	})
}

func (l *List) appendLocal(kind Kind, name, value []byte) {
	f := l.next()
	f.Name, f.Value, f.Kind, f.Spelled, f.Local = name, value, kind, true, true
	l.note(kind)
}

package fields

import (
	"slices"

	"github.com/brisk/brisk/internal/mem"
)

// A Line locates "Name: value" and the CRLF after it in a head. It starts where the one before has ended.
type Line struct{ Colon, End uint16 }

// AppendLines adds a field for each line of head, of which the first begins at start. It copies nothing.
func (l *List) AppendLines(head []byte, start int, lines []Line) {
	have := len(l.All)
	if cap(l.All)-have < len(lines) {
		l.All = slices.Grow(l.All, len(lines))
	}
	l.All = l.All[:have+len(lines)]
	added := l.All[have:][:len(lines)]
	for i, line := range lines {
		f, colon, end := &added[i], int(line.Colon), int(line.End)
		f.Name, f.Value = head[start:colon:colon], head[colon+2:end:end]
		f.Kind, f.Spelled, f.Local = candidates[uint(colon-start)%32][head[start]%32], false, false
		start = end + 2
	}
	for i := range added {
		f := &added[i]
		if f.Kind != Other && !f.Kind.names(mem.String(f.Name)) {
			f.Kind = Other
		}
		l.note(f.Kind)
	}
}

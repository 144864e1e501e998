package http1

import (
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// A plainLine is "Name: value" in ASCII, with no other space around the value, and a CRLF
// after it that no folded line follows. Nearly every field is one, so they have a scan of
// their own, which BenchmarkParseBrowserRequest pays for.
type plainLine struct{ colon, end int }

type plainLines [8]plainLine

// plainFields takes fields for as long as they are plain lines. It may stop short of that.
func (s *scanner) plainFields(list *fields.List) {
	var lines plainLines
	for n := len(lines); n == len(lines); {
		n = findPlainLines(s.in, s.pos, &lines)
		if n == 0 {
			return
		}
		start, added := s.pos, list.Extend(n)
		for i := range added {
			f, colon, end := &added[i], lines[i].colon, lines[i].end
			f.Name, f.Value = s.cut(start, colon), s.cut(colon+2, end)
			f.Kind, f.Spelled, f.Local = fields.Other, false, false
			if fields.MayHaveKind(colon-start, s.in[start]) {
				list.SetKind(f, fields.KindOf(mem.String(s.in[start:colon])))
			}
			start = end + 2
		}
		s.pos = start
	}
}

// findPlainLinesPortably fills lines with the plain lines that start at pos, and returns how many there are.
func findPlainLinesPortably(in []byte, pos int, lines *plainLines) int {
	for i := range lines {
		colon := fields.SkipName(in, pos)
		if colon == pos || colon+3 > len(in) || string(in[colon:colon+2]) != ": " || in[colon+2] == ' ' {
			return i
		}
		end := skipASCII(in, colon+2, ' ')
		if end+3 > len(in) || string(in[end:end+2]) != "\r\n" || in[end-1] == ' ' || fields.IsSpace(in[end+2]) {
			return i
		}
		lines[i], pos = plainLine{colon, end}, end+2
	}
	return len(lines)
}

package http1

import (
	"math/bits"

	"github.com/brisk/brisk/internal/fields"
	"github.com/brisk/brisk/internal/mem"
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
		if n > 0 {
			s.addPlainLines(list, lines[:n])
		}
	}
}

// addPlainLines makes no call in its first loop, which keeps that in registers.
func (s *scanner) addPlainLines(list *fields.List, lines []plainLine) {
	added := list.Extend(len(lines))[:len(lines)]
	start, own := s.pos, s.own[:len(s.in)]
	var suspects uint // a bit for each field that may be of a kind
	for i, line := range lines {
		f := &added[i]
		f.Kind, f.Spelled, f.Local = fields.Other, false, false
		f.Name, f.Value = own[start:line.colon:line.colon], own[line.colon+2:line.end:line.end]
		if fields.MayHaveKind(line.colon-start, s.in[start]) {
			suspects |= 1 << (i % 8)
		}
		start = line.end + 2
	}
	s.pos = start
	for ; suspects != 0; suspects &= suspects - 1 {
		i := bits.TrailingZeros(suspects)
		f, colon := &added[i], lines[i].colon
		list.SetKind(f, fields.KindOf(mem.String(s.in[colon-len(f.Name):colon])))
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

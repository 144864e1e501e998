package http1

import (
	"bytes"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

func (s *scanner) response(h *fields.ResponseHeader) error {
	s.bareLF, s.folding, s.spaced = true, true, true
	if err := s.statusLine(h); err != nil {
		return err
	}
	return s.section(&h.Header)
}

// statusLine scans "version status reason", of which the reason may be missing (RFC 9112, 4).
func (s *scanner) statusLine(h *fields.ResponseHeader) error {
	in := s.in
	s.skipEmptyLines()
	if len(in)-s.pos == 1 && in[s.pos] == '\r' {
		return errIncomplete
	}
	if err := s.version(&h.Header, s.pos); err != nil {
		return err
	}
	end := skipText(in, s.pos, ' ')
	for end < len(in) && in[end] == '\t' {
		end = skipText(in, end+1, ' ')
	}
	n := s.lineEnd(end)
	if n == 0 {
		return s.unexpected(end, "invalid status line")
	}

	i := s.pos + len("HTTP/1.1")
	if in[i] != ' ' {
		return violation(errs.StatusLineSpace, in[s.pos:end])
	}
	for in[i] == ' ' {
		i++
	}
	digits := i
	for ; in[i]-'0' <= 9 && i < digits+3; i++ {
		h.Status = h.Status*10 + int(in[i]-'0')
	}
	if h.Status < 100 || i < end && in[i] != ' ' {
		return violation(errs.StatusCodeChar, in[s.pos:end])
	}
	h.Reason = s.cut(min(i+1, end), end)
	s.pos = end + n
	return nil
}

// unfold replaces each line break inside a value, and the space around it, with one space (RFC 9112, 5.2).
func unfold(list *fields.List, arena *mem.Arena) {
	for i := range list.All {
		f := &list.All[i]
		if bytes.IndexByte(f.Value, '\n') < 0 {
			continue
		}
		joined := arena.Room(len(f.Value))
		for line := range bytes.Lines(f.Value) {
			joined = append(append(joined, bytes.Trim(line, " \t\r\n")...), ' ')
		}
		f.Value = arena.Keep(joined[:len(joined)-1])
	}
}

// ReceivedFields appends the fields of h.Raw to list, as they arrived, whatever has happened to h since.
func ReceivedFields(list *fields.List, h *fields.Header) {
	s := scanner{in: h.Raw, own: h.Raw, bareLF: true, folding: true, spaced: true}
	_ = s.fields(list) // Raw was valid, or is empty
	if s.folded {
		unfold(list, &h.Arena)
	}
}

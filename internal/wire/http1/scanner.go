package http1

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

var errIncomplete = errors.New("incomplete")

// A scanner makes one validating pass over a head, in any form that is allowed.
//
// It reads in, but the slices that it hands out point to the same offsets in own. They are filled
// by one copy when the end of the head is known: until keep is called they must not be read.
type scanner struct {
	in, own []byte
	pos     int
	bareLF  bool // a line may end in LF alone
	folding bool // a field may go on in the next line
	folded  bool // one did
	spaced  bool // a field name may have spaces in it or after it

	lenient bool // see Parser
}

// cut returns what will be the header's copy of in[from:to].
func (s *scanner) cut(from, to int) []byte { return s.own[from:to:to] }

func (s *scanner) keep(arena *mem.Arena) { arena.Keep(append(s.own, s.in[:s.pos]...)) }

// keepRefused is keep for a head with a fault. Logs and error hooks read what was scanned
// before the fault, and would otherwise find the text of an earlier message there.
func (s *scanner) keepRefused(h *fields.Header) {
	h.Arena.Keep(append(s.own, s.in...))
	if s.folded {
		unfold(&h.Fields, &h.Arena)
	}
}

// lineEnd returns the size of the line end at i, or zero if there is none.
func (s *scanner) lineEnd(i int) int {
	if i+1 < len(s.in) && s.in[i] == '\r' && s.in[i+1] == '\n' {
		return 2
	}
	if s.bareLF && i < len(s.in) && s.in[i] == '\n' {
		return 1
	}
	return 0
}

// unexpected explains the byte at i, at which a line that began at s.pos cannot go on.
func (s *scanner) unexpected(i int, reason string) error {
	if i >= len(s.in) || i+1 == len(s.in) && s.in[i] == '\r' {
		return errIncomplete
	}
	return malformed(reason, s.in[s.pos:i+1])
}

// skipEmptyLines passes over those that may come before a message (RFC 9112, 2.2).
func (s *scanner) skipEmptyLines() {
	for n := s.lineEnd(s.pos); n > 0; n = s.lineEnd(s.pos) {
		s.pos += n
	}
}

// section scans the fields that follow the first line, and gives h its copy of the head.
func (s *scanner) section(h *fields.Header) error {
	start := s.pos
	if err := s.fields(&h.Fields); err != nil {
		return err
	}
	s.keep(&h.Arena)
	h.Raw = s.cut(start, s.pos)
	if s.folded {
		unfold(&h.Fields, &h.Arena)
	}
	return nil
}

// fields scans field lines and the empty line after them (RFC 9112, 5).
func (s *scanner) fields(list *fields.List) error {
	for {
		if n := s.lineEnd(s.pos); n > 0 {
			s.pos += n
			return nil
		}
		if err := s.field(list); err != nil {
			return err
		}
	}
}

// field scans one field, in any form that is allowed.
func (s *scanner) field(list *fields.List) (err error) {
	in, start := s.in, s.pos
	nameEnd := fields.Token.Skip(in, start)
	colon := nameEnd
	if colon == start || colon >= len(in) || in[colon] != ':' {
		if nameEnd, colon, err = s.spacedName(colon); err != nil {
			return err
		}
	}
	from := colon + 1
	to, err := s.value(from)
	if err != nil {
		return err
	}
	for from < to && in[from] <= ' ' {
		from++
	}
	for from < to && in[to-1] <= ' ' {
		to--
	}
	list.Append(fields.KindOf(mem.String(in[start:nameEnd])), s.cut(start, nameEnd), s.cut(from, to))
	return nil
}

// value scans from i to the start of the next field, and returns where the text ends.
func (s *scanner) value(i int) (int, error) {
	for in := s.in; ; i++ {
		i = skipText(in, i, ' ')
		if n := s.lineEnd(i); n > 0 {
			if next := i + n; !s.folding || next == len(in) || !fields.IsSpace(in[next]) {
				s.pos = next
				return i, nil
			}
			i, s.folded = i+n, true
		} else if i >= len(in) || in[i] != '\t' {
			return 0, s.unexpected(i, "invalid character in header value")
		}
	}
}

// spacedName scans on from i, where a name stopped short of its colon. Servers do send names with
// spaces, and clients live with them, unless the name is one that frames the message.
func (s *scanner) spacedName(i int) (nameEnd, colon int, err error) {
	in := s.in
	for nameEnd = i; s.spaced && i > s.pos && i < len(in) && in[i] == ' '; {
		word := i + 1
		i = fields.Token.Skip(in, word)
		if i > word {
			nameEnd = i
		}
		if i < len(in) && in[i] == ':' {
			if kind := fields.KindOf(mem.String(in[s.pos:nameEnd])); kind != fields.ContentLength && kind != fields.TransferEncoding {
				return nameEnd, i, nil
			}
		}
	}
	return 0, 0, s.unexpected(i, "invalid header name")
}

// skipText returns the index of the first byte of b, from i on, that is below lowest or is DEL, or len(b).
func skipText(b []byte, i int, lowest byte) int {
	for i = skipASCII(b, i, lowest); i < len(b) && b[i] > 0x7f; {
		i = skipASCII(b, i+1, lowest)
	}
	return i
}

// skipASCII is skipText that also stops at a byte above DEL. It tests eight bytes at a time.
func skipASCII(b []byte, i int, lowest byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i <= len(b)-8; i += 8 {
		word := binary.LittleEndian.Uint64(b[i : i+8 : i+8])
		if found := ((word - ones*uint64(lowest)) | (word + ones)) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(b) && b[i]-lowest < 0x7f-lowest {
		i++
	}
	return i
}

// version scans "HTTP/1.x" at i.
func (s *scanner) version(h *fields.Header, i int) error {
	const size = len("HTTP/1.1")
	if len(s.in)-i >= size && string(s.in[i:i+size]) == "HTTP/1.1" {
		return nil
	}
	for j, want := range []byte("HTTP/0.0") {
		if i+j >= len(s.in) {
			return errIncomplete
		}
		if c := s.in[i+j]; c != want && (want != '0' || c-'0' > 9) {
			return malformed("invalid HTTP version", s.in[i:i+j+1])
		}
	}
	if s.in[i+5] != '1' && !s.lenient {
		return malformed("unsupported HTTP version", s.in[i:i+size]).withStatus(505)
	}
	h.Protocol, h.HTTP10 = s.cut(i, i+size), s.in[i+5] != '1' || s.in[i+7] == '0'
	return nil
}

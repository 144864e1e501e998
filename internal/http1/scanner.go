package http1

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/brisk/brisk/internal/fields"
	"github.com/brisk/brisk/internal/mem"
)

var errIncomplete = errors.New("incomplete")

// A scanner makes one validating pass over a head.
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

// fields scans field lines and the empty line after them (RFC 9112, 5).
func (s *scanner) fields(list *fields.List) error {
	in := s.in
	for {
		start := s.pos
		colon := fields.Token.Skip(in, start)
		if colon == start {
			if n := s.lineEnd(start); n > 0 {
				s.pos += n
				return nil
			}
		}
		nameEnd := colon
		if colon == start || colon >= len(in) || in[colon] != ':' {
			var err error
			if nameEnd, colon, err = s.spacedName(colon); err != nil {
				return err
			}
		}

		from, to := colon+1, colon+1
		for {
			to = skipText(in, to, ' ')
			if n := s.lineEnd(to); n > 0 {
				if next := to + n; !s.folding || next == len(in) || !fields.IsSpace(in[next]) {
					s.pos = next
					break
				}
				to, s.folded = to+n, true
			} else if to >= len(in) || in[to] != '\t' {
				return s.unexpected(to, "invalid character in header value")
			}
			to++
		}
		for from < to && in[from] <= ' ' {
			from++
		}
		for from < to && in[to-1] <= ' ' {
			to--
		}
		list.Append(fields.KindOf(mem.String(in[start:nameEnd])), s.cut(start, nameEnd), s.cut(from, to))
	}
}

// spacedName scans on from i, where a name stopped short of its colon. Servers do send names with
// spaces, and clients live with them, unless the name is one that frames the message.
func (s *scanner) spacedName(i int) (nameEnd, colon int, err error) {
	in := s.in
	for nameEnd = i; s.spaced && i > s.pos && i < len(in) && in[i] == ' '; {
		word := i + 1
		if i = fields.Token.Skip(in, word); i > word {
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
// It tests eight bytes at a time, which BenchmarkParseBrowserRequest pays for.
func skipText(b []byte, i int, lowest byte) int {
	const ones, highs, dels = 0x0101010101010101, 0x8080808080808080, 0x7f7f7f7f7f7f7f7f
	low := ones * uint64(lowest)
	for ; i+8 <= len(b); i += 8 {
		word := binary.LittleEndian.Uint64(b[i : i+8])
		if found := ((word - low) | ((word ^ dels) - ones)) &^ word & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(b) && b[i] >= lowest && b[i] != 0x7f {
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

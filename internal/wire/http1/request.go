package http1

import (
	"bytes"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/wire/fields"
)

func (s *scanner) request(h *fields.RequestHeader) error {
	if err := s.requestLine(h); err != nil {
		return err
	}
	s.folding = s.lenient
	return s.section(&h.Header)
}

// requestLine scans "method target version" (RFC 9112, 3).
func (s *scanner) requestLine(h *fields.RequestHeader) error {
	in := s.in
	s.bareLF = true
	s.skipEmptyLines()

	space := fields.Token.Skip(in, s.pos)
	switch {
	case space >= len(in) || space == len(in)-1 && in[space] == '\r':
		return errIncomplete
	case in[space] == '\r' || in[space] == '\n':
		return violation(errs.MissingMethod, nil) // one word alone is no request line
	case in[space] != ' ':
		return violation(errs.UnsupportedMethod, in[s.pos:space+1])
	case space == s.pos:
		return violation(errs.MissingMethod, nil)
	}

	end := skipText(in, space+1, ' '+1)
	switch {
	case end >= len(in) || in[end] != ' ':
		return s.unexpected(end, "invalid request line")
	case end == space+1:
		return violation(errs.EmptyRequestURI, nil)
	case end+1 < len(in) && in[end+1] == ' ':
		return violation(errs.ExtraWhitespace, nil)
	}
	h.Method, h.Target = s.cut(s.pos, space), s.cut(space+1, end)

	if err := s.version(&h.Header, end+1); err != nil {
		return err
	}
	end += len(" HTTP/1.1")
	n := s.lineEnd(end)
	if n == 0 {
		return s.unexpected(end, "invalid request line")
	}
	// A hand-typed request may end its lines in LF. After a CRLF here, a proxy may have
	// taken a later LF for part of a value, which leaves the end of the head in doubt.
	s.pos, s.bareLF = end+n, n == 1
	return nil
}

// validOtherTarget accepts the authority, asterisk and absolute forms (RFC 9112, 3.2).
func validOtherTarget(h *fields.RequestHeader) bool {
	if string(h.Method) == "CONNECT" && ValidHost(h.Target) {
		return true
	}
	if string(h.Target) == "*" {
		return string(h.Method) == "OPTIONS"
	}
	colon := fields.SchemeLen(h.Target)
	rest, absolute := bytes.CutPrefix(h.Target[colon:], []byte("://"))
	if end := bytes.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	host := rest[bytes.LastIndexByte(rest, '@')+1:]
	return absolute && colon > 0 && len(host) > 0 && ValidHost(host)
}

// singletons are the fields that a request may not repeat freely.
const singletons fields.Kinds = 1<<fields.Host | 1<<fields.ContentType

// vet wants a valid target; one valid Host, which only HTTP/1.0 may leave out (RFC 9112, 3.2),
// and one Content-Type at most, lest a filter in front vet the body as another type than we read.
func (p *Parser) vet(h *fields.RequestHeader) error {
	switch list := &h.Fields; {
	case h.Target[0] != '/' && !p.Unvetted && !validOtherTarget(h):
		return malformed("invalid request target", h.Target)
	case list.Repeats(fields.Host):
		return malformed("more than one Host header", list.Last(fields.Host))
	case p.Unvetted:
	case list.Repeats(fields.ContentType) && list.Differs(fields.ContentType):
		return malformed("conflicting Content-Type headers", list.Last(fields.ContentType))
	case !list.Has(fields.Host) && !h.HTTP10:
		return malformed("missing Host header", nil)
	case ValidHost(list.First(fields.Host)):
		p.host.set(list.First(fields.Host))
	case !p.Lenient:
		return malformed("invalid Host header", list.First(fields.Host))
	}
	return nil
}

// A knownHost is the last Host that was found valid. Most requests repeat it, and comparing costs less than checking.
type knownHost struct {
	size uint8
	text [63]byte
}

func (k *knownHost) is(host []byte) bool {
	return len(host) > 0 && string(host) == string(k.text[:k.size%64])
}

func (k *knownHost) set(host []byte) {
	if len(host) <= len(k.text) {
		k.size = uint8(copy(k.text[:], host))
	}
}

var (
	nameBytes    = bytesconv.SetOf(bytesconv.Alphanumeric + "-._~%!$&'()*+,;=")
	literalBytes = bytesconv.SetOf(bytesconv.Alphanumeric + "-._~%:")
)

// ValidHost reports whether b is a name or a bracketed address, with an optional port (RFC 3986, 3.2.2).
func ValidHost(b []byte) bool {
	i := nameBytes.Skip(b, 0)
	for i < len(b) && b[i] >= 0x80 { // a name in UTF-8, which RFC 3987 allows
		i = nameBytes.Skip(b, i+1)
	}
	if i == 0 && len(b) > 0 && b[0] == '[' {
		i = literalBytes.Skip(b, 1)
		if i == len(b) || b[i] != ']' {
			return false
		}
		i++
	}
	if i < len(b) && b[i] == ':' {
		for i++; i < len(b) && b[i]-'0' <= 9; i++ {
		}
	}
	return i == len(b)
}

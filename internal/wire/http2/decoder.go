package http2

import (
	"bytes"
	"slices"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// maxExpansion is how many times its limit a section may be and cost only its stream, not the connection.
const maxExpansion = 4

func hardLimit(limit int) int { return maxExpansion*limit + MaxPayload }

var errCompression = &ConnError{CompressionError, "invalid HPACK data"}

// A decoder reads the field blocks of one connection (RFC 7541).
type decoder struct{ table table }

// A section is what a block holds besides its regular fields.
type section struct {
	pseudo [pseudoRoles][]byte
	seen   uint8  // a bit for each role in pseudo
	raw    []byte // the regular fields as the lines of an HTTP/1.1 header, with host for :authority
	fault  string // why the fields are malformed (8.1.1)

	unvetted bool // see Conn
	qpack    bool // the block is one of HTTP/3
}

// decode adds the regular fields of block to list, with their text in arena. Over the limit the
// error is an *errs.SmallBufferError, and the decoder can go on. Any other is a *ConnError.
func (d *decoder) decode(block []byte, arena *mem.Arena, list *fields.List, out *section, limit int) error {
	var ok bool
	if out.qpack {
		block, ok = skipQPACKPrefix(block)
	} else {
		block, ok = d.resize(block)
	}
	text := arena.Room(2*min(len(block), limit) + 128)
	size, rawStart := 0, 0
	for ok && len(block) > 0 {
		start := len(text)
		var nameSize int
		var v class
		if out.qpack {
			text, block, nameSize, v = qpackField(text, block)
		} else if known, e := d.lookUp(int(block[0]) - indexed); e != nil && block[0] != 0xff { // most fields are this one byte
			text, block, nameSize, v = append(text, known...), block[1:], int(e.nameSize), e.class
		} else {
			text, block, nameSize, v = d.field(text, block)
		}
		if text == nil {
			return errCompression
		}
		size += len(text) - start - lineOverhead + fieldOverhead
		if size > limit {
			text = text[:start]
			if size > hardLimit(limit) { // 10.5.1
				arena.Keep(text)
				return errHugeHeader
			}
			continue
		}
		nameEnd, end := start+nameSize, len(text)-len("\r\n")
		value := text[nameEnd+len(": ") : end : end]
		if v.badValue {
			value, v.badValue = out.excuse(v.role, value)
		}
		switch {
		case v.badValue || v.role > roleTE:
			out.fault = v.fault()
		case v.role > pseudoRoles:
			list.Append(v.kind, text[start:nameEnd:nameEnd], value)
		case start != rawStart || out.seen&(1<<v.role) != 0: // 8.3
			out.fault = "repeated or late pseudo-header"
		default:
			out.pseudo[v.role], out.seen, rawStart = value, out.seen|1<<v.role, len(text)
		}
	}
	if host := out.pseudo[roleAuthority]; host != nil && !list.Has(fields.Host) { // 8.3.1
		start := len(text)
		text = append(append(append(text, "host: "...), host...), "\r\n"...)
		list.Append(fields.Host, text[start:start+len("host"):start+len("host")], host)
	}
	out.raw = arena.Keep(append(text, "\r\n"...))[rawStart:]
	switch {
	case !ok:
		return errCompression
	case size > limit:
		return errs.HeaderTooLarge(limit)
	}
	return nil
}

// excuse accepts the invalid values that real peers send.
func (s *section) excuse(r role, value []byte) (accepted []byte, bad bool) {
	switch {
	case r == roleRegular: // 8.2.1 forbids spaces around a value, but grpc-go and net/http send them
		trimmed := slices.Clip(bytes.Trim(value, " \t"))
		if !s.unvetted {
			value = trimmed
		}
		return value, !validValue(r, trimmed)
	case r == roleAuthority && s.unvetted: // gRPC clients send the path of a Unix socket
		return value, !isText(value, ' '+1) || bytes.IndexByte(value, '@') >= 0
	}
	return value, true
}

func (v class) fault() string {
	switch v.role {
	case roleInvalid:
		return "invalid header name"
	case roleHopByHop, roleTE:
		return "connection-specific header"
	}
	return "invalid character in header value"
}

// resize applies the changes of capacity, which only the start of a block may hold (RFC 7541, 4.2, 6.3).
func (d *decoder) resize(block []byte) ([]byte, bool) {
	for len(block) > 0 && block[0]&0xe0 == 0x20 {
		var capacity int
		capacity, block = readInteger(block, 5)
		if capacity < 0 || capacity > tableSize {
			return nil, false
		}
		d.table.resize(capacity)
	}
	return block, true
}

// field appends the line of the first field of block to text. A nil line means that block is invalid (RFC 7541, 6).
func (d *decoder) field(text, block []byte) (line, rest []byte, nameSize int, v class) {
	first, start, prefix := block[0], len(text), 4
	switch {
	case first >= 0x80:
		prefix = 7
	case first >= 0x40:
		prefix = 6
	case first >= 0x20:
		return nil, nil, 0, v
	}
	index, rest := readInteger(block, prefix)
	if index == 0 && prefix != 7 {
		text, rest = appendString(text, rest)
		if text == nil {
			return nil, nil, 0, v
		}
		nameSize, v = len(text)-start, classifyName(mem.String(text[start:]))
		text = append(text, ": "...)
	} else {
		known, e := d.lookUp(index)
		if e == nil {
			return nil, nil, 0, v
		}
		nameSize, v = int(e.nameSize), e.class
		if prefix == 7 {
			return append(text, known...), rest, nameSize, v
		}
		text = append(text, known[:nameSize+len(": ")]...)
	}
	text, rest = appendString(text, rest)
	if text == nil {
		return nil, nil, 0, v
	}
	value := text[start+nameSize+len(": "):]
	v.badValue = !validValue(v.role, value)
	if prefix == 6 {
		d.table.add(mem.String(text[start:start+nameSize]), mem.String(value), v)
	}
	return append(text, "\r\n"...), rest, nameSize, v
}

// lookUp returns the entry with an index, or nil (RFC 7541, 2.3.3).
func (d *decoder) lookUp(index int) ([]byte, *entry) {
	switch age := index - firstDynamicIndex; {
	case index <= 0 || age >= d.table.len():
		return nil, nil
	case age >= 0:
		e := d.table.at(age)
		return d.table.line(e), e
	}
	e := &staticTable.entries[index-1]
	return staticTable.line(e), e
}

// readInteger reads a number that starts in the low bits of b[0]. It is negative if invalid (RFC 7541, 5.1).
func readInteger(b []byte, bits int) (int, []byte) {
	full := 1<<bits - 1
	n := int(b[0]) & full
	if n < full {
		return n, b[1:]
	}
	for i := 1; i < len(b) && i <= 4; i++ { // four bytes hold more than any size or index
		n += int(b[i]&0x7f) << (7 * (i - 1))
		if b[i] < 0x80 {
			return n, b[i+1:]
		}
	}
	return -1, nil
}

// appendString appends the string at the start of b to text. A nil result means that it is invalid (RFC 7541, 5.2).
func appendString(text, b []byte) (longer, rest []byte) { return appendPrefixedString(text, b, 7) }

// appendPrefixedString is appendString for a string whose size starts in the low bits of b[0].
func appendPrefixedString(text, b []byte, bits int) (longer, rest []byte) {
	if len(b) == 0 {
		return nil, nil
	}
	size, rest := readInteger(b, bits)
	if size < 0 || size > len(rest) {
		return nil, nil
	}
	if b[0]>>bits&1 == 0 {
		return append(text, rest[:size]...), rest[size:]
	}
	text = slices.Grow(text, maxHuffmanText(size))
	n, ok := decodeHuffman(text[len(text):cap(text)], rest[:size])
	if !ok {
		return nil, nil
	}
	return text[:len(text)+n], rest[size:]
}

package http2

import (
	"strconv"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// The first bits of each representation of a field (RFC 7541, 6).
const (
	indexed      = 0x80
	indexing     = 0x40
	sizeUpdate   = 0x20
	neverIndexed = 0x10
	notIndexing  = 0x00
)

const (
	// maxIndexedField keeps one field from driving all others out of the table.
	maxIndexedField = tableSize / 2
	// guessableCookie is the size below which a cookie could be found by trial (RFC 7541, 7.1.3).
	guessableCookie = 20
)

// An encoder writes the field blocks of one connection. Its table has names as the program spelled them.
//
// Most heads are like the one before. So it remembers which entry served each place in a
// block, and a field that is the same again costs one comparison and one byte.
type encoder struct {
	table    table
	guesses  [32]uint64 // serial numbers of entries, by place
	place    uint
	resized  bool
	qpack    bool // it writes a block of HTTP/3, and its table stays empty
	smallest int  // of the capacities since the last block
}

// limitTable follows the peer's SETTINGS_HEADER_TABLE_SIZE.
func (e *encoder) limitTable(limit int) {
	if capacity := min(limit, tableSize); capacity != e.table.capacity {
		if !e.resized || capacity < e.smallest {
			e.resized, e.smallest = true, capacity
		}
		e.table.resize(capacity)
	}
}

// begin starts a block, with the changes of capacity that the peer must learn of (RFC 7541, 4.2).
func (e *encoder) begin(dst []byte) []byte {
	e.place = 0
	if e.resized {
		e.resized = false
		if e.smallest < e.table.capacity {
			dst = appendInteger(dst, sizeUpdate, 5, e.smallest)
		}
		dst = appendInteger(dst, sizeUpdate, 5, e.table.capacity)
	}
	return dst
}

// field appends a field whose name is in any case. It leaves out one that HTTP/2 forbids (8.2.2).
func (e *encoder) field(dst []byte, name, value string) []byte {
	guess := &e.guesses[e.place%uint(len(e.guesses))]
	e.place++
	if age := e.table.added - *guess; age < uint64(e.table.len()) && e.holds(int(age), name, value) {
		return appendInteger(dst, indexed, 7, firstDynamicIndex+int(age))
	}
	value = fields.TrimSpace(value) // 8.2.1
	for age := range e.table.len() {
		if e.holds(age, name, value) {
			*guess = e.table.added - uint64(age)
			return appendInteger(dst, indexed, 7, firstDynamicIndex+age)
		}
	}
	dst, added := e.literal(dst, name, value)
	if added {
		*guess = e.table.added
	}
	return dst
}

func (e *encoder) holds(age int, name, value string) bool {
	held := e.table.at(age)
	if int(held.nameSize) != len(name) || int(held.size) != len(name)+len(value)+lineOverhead {
		return false
	}
	line := e.table.line(held)
	return string(line[len(name)+len(": "):][:len(value)]) == value && string(line[:len(name)]) == name
}

func (e *encoder) literal(dst []byte, name, value string) (longer []byte, added bool) {
	var room [64]byte
	lower := bytesconv.Lower(append(room[:0], name...))
	role := classifyName(mem.String(lower)).role
	if role == roleInvalid {
		fields.MakeToken(lower)
	} else if role == roleHopByHop || role == roleTE && !validValue(role, mem.Bytes(value)) {
		return dst, false
	}
	if e.qpack {
		return appendQPACKField(dst, mem.String(lower), value), false
	}
	form, bits := formOf(mem.String(lower), value), 4
	if form == indexing && len(name)+len(value)+fieldOverhead > min(maxIndexedField, e.table.capacity) {
		form = notIndexing
	}
	if form == indexing {
		bits = 6
		e.table.add(name, value, class{})
	}
	index := staticNames[string(lower)]
	dst = appendInteger(dst, form, bits, index)
	if index == 0 {
		dst = appendText(dst, mem.String(lower))
	}
	return appendText(dst, value), form == indexing
}

// formOf keeps out of the table what is secret (RFC 7541, 7.1.3), and what seldom comes twice.
func formOf(name, value string) byte {
	switch name {
	case "authorization", "proxy-authorization", "set-cookie":
		return neverIndexed
	case "cookie":
		if len(value) < guessableCookie {
			return neverIndexed
		}
	case "age", "content-range", "etag", "if-modified-since", "if-none-match", "location", "range", "traceparent", "x-request-id":
		return notIndexing
	}
	return indexing
}

// appendNumber appends a field with the name of a static index and a decimal value. The table is left alone.
func appendNumber(dst []byte, index, n int) []byte {
	dst = append(appendInteger(dst, notIndexing, 4, index), 0)
	start := len(dst)
	dst = strconv.AppendInt(dst, int64(n), 10)
	dst[start-1] = byte(len(dst) - start)
	return dst
}

func appendStatus(dst []byte, status int) []byte {
	for i, static := range [...]int{200, 204, 206, 304, 400, 404, 500} {
		if status == static {
			return append(dst, indexed|byte(indexStatus+i))
		}
	}
	return appendNumber(dst, indexStatus, status)
}

// appendInteger appends n, starting in the low bits of a byte that has the high bits of first (RFC 7541, 5.1).
func appendInteger(dst []byte, first byte, bits, n int) []byte {
	full := 1<<bits - 1
	if n < full {
		return append(dst, first|byte(n))
	}
	dst = append(dst, first|byte(full))
	for n -= full; n >= 0x80; n >>= 7 {
		dst = append(dst, byte(n)|0x80)
	}
	return append(dst, byte(n))
}

// appendText appends s in the shorter of its two forms (RFC 7541, 5.2).
func appendText(dst []byte, s string) []byte {
	if size := huffmanSize(s); size < len(s) {
		return appendHuffman(appendInteger(dst, 0x80, 7, size), s)
	}
	return append(appendInteger(dst, 0, 7, len(s)), s...)
}

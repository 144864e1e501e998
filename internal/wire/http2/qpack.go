package http2

import (
	"slices"
	"strconv"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// HTTP/3 has HTTP/2's rules for fields (RFC 9114, 4.2 and 4.3), and HPACK's numbers, strings and Huffman code.
// So its field sections are read and written here too: in QPACK (RFC 9204), with no dynamic table.

var protocolHTTP3 = slices.Clip([]byte(fields.ProtocolHTTP3))

// DecodeQPACKRequest decodes a request's header into h, which must be clear. Length is set only if the header has one.
// unvetted is as in Conn, and the errors are those of [Conn.Accept].
func DecodeQPACKRequest(block []byte, h *fields.RequestHeader, limit int, unvetted bool) error {
	got := section{qpack: true, unvetted: unvetted}
	err := new(decoder).decode(block, &h.Arena, &h.Fields, &got, limit)
	h.Method, h.Target, h.Raw, h.Protocol, h.HTTP2 = got.pseudo[roleMethod], got.pseudo[rolePath], got.raw, protocolHTTP3, true
	if err == nil {
		err = checkRequestFields(h, &got, false)
	}
	if err == nil && h.Fields.Has(fields.ContentLength) {
		err = parseLength(&h.Header)
	}
	return err
}

// DecodeQPACKTrailers adds the fields that may trail to h.Trailers. The errors are those of [Conn.Accept].
func DecodeQPACKTrailers(block []byte, h *fields.Header, limit int) error {
	got := section{qpack: true}
	if err := new(decoder).decode(block, &h.Arena, &h.Trailers, &got, limit); err != nil {
		return err
	}
	return checkTrailers(h, &got)
}

// AppendQPACKResponse appends the fields that [Conn.SendResponse] sends.
func AppendQPACKResponse(dst []byte, h *fields.ResponseHeader, date []byte) []byte {
	e := encoder{qpack: true}
	return e.response(appendQPACKStatus(dst, max(h.Status, 200)), h, date)
}

// AppendQPACKInterim appends the fields of a response with a status from 100 to 199.
func AppendQPACKInterim(dst []byte, status int, all []fields.Field) []byte {
	e := encoder{qpack: true}
	dst = appendQPACKStatus(dst, status)
	for i := range all {
		dst = e.field(dst, mem.String(all[i].Name), mem.String(all[i].Value))
	}
	return dst
}

// AppendQPACKTrailers appends the fields that [Conn.SendTrailers] sends.
func AppendQPACKTrailers(dst []byte, h *fields.Header) []byte {
	e := encoder{qpack: true}
	return e.trailers(append(dst, qpackPrefix...), h)
}

// qpackPrefix starts a section that needs no dynamic table (RFC 9204, 4.5.1).
const qpackPrefix = "\x00\x00"

func appendQPACKStatus(dst []byte, status int) []byte {
	return appendQPACKNumber(append(dst, qpackPrefix...), ":status", status)
}

func appendQPACKNumber(dst []byte, name string, n int) []byte {
	var digits [20]byte
	return appendQPACKField(dst, name, mem.String(strconv.AppendInt(digits[:0], int64(n), 10)))
}

// appendQPACKField appends a field whose name is in lower case (RFC 9204, 4.5.2, 4.5.4 and 4.5.6).
func appendQPACKField(dst []byte, name, value string) []byte {
	indexes := qpackIndexes[name]
	for _, i := range indexes {
		if qpackTable[i].value == value {
			return appendInteger(dst, 0xc0, 6, i)
		}
	}
	var secret byte
	if formOf(name, value) == neverIndexed {
		secret = 1
	}
	if len(indexes) > 0 {
		dst = appendInteger(dst, 0x50|secret<<5, 4, indexes[0])
	} else {
		dst = appendHuffman(appendInteger(dst, 0x28|secret<<4, 3, huffmanSize(name)), name)
	}
	return appendText(dst, value)
}

// skipQPACKPrefix fails for a section that needs a dynamic table. Any Base is allowed that is not negative (RFC 9204, 4.5.1.2).
func skipQPACKPrefix(block []byte) (rest []byte, ok bool) {
	if len(block) < len(qpackPrefix) || block[0] != 0 || block[1] >= 0x80 {
		return nil, false
	}
	base, rest := readInteger(block[1:], 7)
	return rest, base >= 0
}

// qpackField is [decoder.field] for QPACK.
func qpackField(text, block []byte) (line, rest []byte, nameSize int, v class) {
	first, start := block[0], len(text)
	index := -1
	switch {
	case first&0xc0 == 0xc0:
		index, rest = readInteger(block, 6)
	case first&0xd0 == 0x50:
		index, rest = readInteger(block, 4)
	case first&0xe0 == 0x20:
		if text, rest = appendPrefixedString(text, block, 3); text == nil {
			return nil, nil, 0, v
		}
	}
	if index >= 0 && index < len(qpackTable) {
		text = append(text, qpackTable[index].name...)
	} else if first&0xe0 != 0x20 {
		return nil, nil, 0, v
	}
	nameSize, v = len(text)-start, classifyName(mem.String(text[start:]))
	text = append(text, ": "...)
	if first&0xc0 == 0xc0 {
		text = append(text, qpackTable[index].value...)
	} else if text, rest = appendString(text, rest); text == nil {
		return nil, nil, 0, v
	}
	v.badValue = !validValue(v.role, text[start+nameSize+len(": "):])
	return append(text, "\r\n"...), rest, nameSize, v
}

package http1

import (
	"math"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// Nearly every head is plain: it arrives whole, says HTTP/1.1, and each field is "Name: value" in ASCII,
// with no other space around the value, and a CRLF after it. Such a head is parsed here, which the pipeline16
// and browser benchmarks pay for. Any other is left untouched for the scanner, which alone reports errors.

type plainLines [48]fields.Line

// plainPart returns the part of in where a plain head may be.
func (p *Parser) plainPart(in []byte, limit int) []byte {
	if p.searched > 0 || limit < 0 {
		return nil
	}
	return in[:min(len(in), limit, math.MaxUint16)]
}

// plainRequest returns the size of the head, or zero if that is not plain.
func (p *Parser) plainRequest(h *fields.RequestHeader, in []byte) int {
	const tail = " HTTP/1.1\r\n"
	space := len("GET")
	if len(in) < 4 || string(in[:4]) != "GET " {
		if space = fields.Token.Skip(in, 0); space == 0 || space == len(in) || in[space] != ' ' {
			return 0
		}
	}
	end := skipASCII(in, space+1, ' '+1)
	if end == space+1 || len(in)-end < len(tail) || string(in[end:][:len(tail)]) != tail {
		return 0
	}
	head := p.plainSection(&h.Header, in, end+len(tail))
	if head != nil {
		h.Method, h.Target = head[:space:space], head[space+1:end:end]
	}
	return len(head)
}

// plainResponse returns the size of the head, or zero if that is not plain.
func (p *Parser) plainResponse(h *fields.ResponseHeader, in []byte) int {
	const reason = len("HTTP/1.1 200 ")
	if len(in) < reason || string(in[:9]) != "HTTP/1.1 " || in[9]-'1' > 8 || in[10]-'0' > 9 || in[11]-'0' > 9 || in[12] != ' ' {
		return 0
	}
	end := skipASCII(in, reason, ' ')
	if !endsLine(in, end) {
		return 0
	}
	head := p.plainSection(&h.Header, in, end+2)
	if head != nil {
		h.Status, h.Reason = int(in[9]-'0')*100+int(in[10]-'0')*10+int(in[11]-'0'), head[reason:end:end]
	}
	return len(head)
}

// plainSection gives h the fields that begin at start, and returns its copy of the whole head. If they are not plain it returns nil.
func (p *Parser) plainSection(h *fields.Header, in []byte, start int) []byte {
	lines, end := p.lines[:findPlainLines(in, start, &p.lines)], start
	if len(lines) > 0 {
		end = int(lines[len(lines)-1].End) + 2
	}
	if !endsLine(in, end) {
		return nil
	}
	head := mem.Copy(&h.Arena, in[:end+2])
	h.Raw = head[start:]
	h.Fields.AppendLines(head, start, lines)
	return head
}

func endsLine(in []byte, i int) bool { return i+1 < len(in) && string(in[i:i+2]) == "\r\n" }

// findPlainLinesPortably fills lines with the plain lines that start at pos, and returns how many there are.
func findPlainLinesPortably(in []byte, pos int, lines *plainLines) int {
	for i := range lines {
		colon := fields.SkipName(in, pos)
		if colon == pos || colon+3 > len(in) || string(in[colon:colon+2]) != ": " || in[colon+2] == ' ' {
			return i
		}
		end := skipASCII(in, colon+2, ' ')
		if end+3 > len(in) || !endsLine(in, end) || in[end-1] == ' ' {
			return i
		}
		lines[i], pos = fields.Line{Colon: uint16(colon), End: uint16(end)}, end+2
	}
	return len(lines)
}

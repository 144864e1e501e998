package message

import (
	"encoding/binary"
	"math/bits"

	"github.com/brisk/brisk/internal/bytesconv"
)

// These scans look at eight bytes at a time; BenchmarkURIParse pays for that. In a mask, the top bit
// of a byte marks a match. A borrow may mark bytes after a true match too, but never one before it.
const (
	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
)

func maskBelow(word, limit uint64) uint64 { return (word - limit*eachByte) &^ word & topBits }
func maskEqual(word, c uint64) uint64     { return maskBelow(word^(c*eachByte), 1) }

// plainPathLen returns the length of a prefix of b that needs no checking, decoding or normalising.
// It ends at '?', at DEL, at any byte below '&' (controls, '#', '%' and a few rare ones), and at
// a slash or a dot that follows a slash.
func plainPathLen(b []byte) int {
	if backslashSeparates {
		return 0
	}
	i, afterSlash := 0, uint64(0)
	for ; i+8 <= len(b); i += 8 {
		word := binary.LittleEndian.Uint64(b[i:])
		slashes := maskEqual(word, '/')
		stops := maskBelow(word, '&') | maskEqual(word|0x40*eachByte, 0x7f) |
			(slashes<<8|afterSlash)&maskEqual(word|eachByte, '/')
		if stops != 0 {
			return i + bits.TrailingZeros64(stops)/8
		}
		afterSlash = slashes >> 56
	}
	for ; i < len(b); i++ {
		if c := b[i]; c < '&' || c|0x40 == 0x7f || c|1 == '/' && i > 0 && b[i-1] == '/' {
			break
		}
	}
	return i
}

// plainQueryLen returns the length of b up to its first control character or '#'.
func plainQueryLen(b []byte) int {
	i := 0
	for ; i+8 <= len(b); i += 8 {
		word := binary.LittleEndian.Uint64(b[i:])
		if stops := maskBelow(word, ' ') | maskEqual(word, 0x7f) | maskEqual(word, '#'); stops != 0 {
			return i + bits.TrailingZeros64(stops)/8
		}
	}
	for i < len(b) && !bytesconv.IsControl(b[i]) && b[i] != '#' {
		i++
	}
	return i
}

func hasControl(b []byte) bool {
	for {
		n := plainQueryLen(b)
		if n == len(b) || b[n] != '#' {
			return n < len(b)
		}
		b = b[n+1:]
	}
}

var inPlainHost = bytesconv.SetOf("abcdefghijklmnopqrstuvwxyz0123456789.-_")

// isPlainHost reports whether b is a name in lower case or an IPv4 address, with or without a port.
func isPlainHost(b []byte) bool {
	n := inPlainHost.Span(b)
	return n > 0 && isOptionalPort(b[n:])
}

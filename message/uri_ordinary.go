package message

import (
	"encoding/binary"
	"math/bits"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
)

// maxOrdinary is the most bytes of host and target that parseOrdinary takes, and so the most that it keeps.
const maxOrdinary = 2048

// parseOrdinary handles with one scan and one copy what nearly every request is: a plain host, a path
// that is normal as it stands, and perhaps a query. For anything else it changes nothing and returns
// false. BenchmarkURIParse pays for this file.
func (u *URI) parseOrdinary(host, target []byte) bool {
	size := len(host) + len(target)
	if len(host) == 0 || len(target) == 0 || target[0] != '/' || size > maxOrdinary {
		return false
	}
	n := plainPathLen(target)
	if n < len(target) && (target[n] != '?' || n+plainQueryLen(target[n:]) < len(target)) {
		return false
	}
	if size > cap(u.line) || string(u.line) != string(host) {
		if !isPlainHost(host) {
			return false
		}
		if size > cap(u.line) || mem.Within(target, u.line[:cap(u.line)]) {
			u.line = make([]byte, 0, min(max(2*size, 128), maxOrdinary))
		}
		u.line = append(u.line[:0], host...)
	}
	copy(u.line[len(host):size], target)
	u.pathEnd, u.targetEnd = uint16(len(host)+n), uint16(size)
	return true
}

var inPlainHost = bytesconv.SetOf("abcdefghijklmnopqrstuvwxyz0123456789.-_")

// isPlainHost reports whether b is a name in lower case or an IPv4 address, with or without a port.
func isPlainHost(b []byte) bool { return isOptionalPort(b[inPlainHost.Skip(b, 0):]) }

// The scans below look at eight bytes at a time, with sums that set the top bit of each byte to stop
// at. A carry or a borrow spoils only the bytes after such a one. The last word overlaps the one before.
const (
	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
)

// plainPathLen returns the length of a prefix of b that needs no checking, decoding or normalising.
// It ends at '?', at any byte below '&' (controls, '#', '%' and a few rare ones) or above '~',
// and at a slash or a dot that follows a slash.
func plainPathLen(b []byte) int {
	if backslashSeparates {
		return 0
	}
	last := len(b) - 8
	if last < 0 {
		return bits.TrailingZeros64(pathStops(shortWord(b), 0)) / 8
	}
	for i, before := 0, byte(0); ; before = b[i-1] {
		if stops := pathStops(binary.LittleEndian.Uint64(b[i:]), before); stops != 0 {
			return i + bits.TrailingZeros64(stops)/8
		}
		if i == last {
			return len(b)
		}
		i = min(i+8, last)
	}
}

func pathStops(word uint64, before byte) uint64 {
	zeroAtPair := ((word<<8 | uint64(before)) ^ '/'*eachByte) | ((word | eachByte) ^ '/'*eachByte)
	return ((word - '&'*eachByte) | ((word | 0x40*eachByte) + eachByte) | (zeroAtPair - eachByte)) & topBits
}

// shortWord loads fewer than eight bytes. The rest of the word is zeros, at which every scan stops.
func shortWord(b []byte) (word uint64) {
	if n := len(b); n >= 4 {
		return uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint32(b[n-4:]))<<(uint(n-4)*8%64)
	}
	for i, c := range b {
		word |= uint64(c) << (uint(i) * 8 % 64)
	}
	return word
}

// plainQueryLen returns the length of b up to its first byte below '$' (controls, '#' and a few
// rare ones) or above '~'.
func plainQueryLen(b []byte) int {
	last := len(b) - 8
	if last < 0 {
		for i, c := range b {
			if c < '$' || c > '~' {
				return i
			}
		}
		return len(b)
	}
	for i := 0; ; i = min(i+8, last) {
		word := binary.LittleEndian.Uint64(b[i:])
		if stops := ((word - '$'*eachByte) | (word + eachByte)) & topBits; stops != 0 {
			return i + bits.TrailingZeros64(stops)/8
		}
		if i == last {
			return len(b)
		}
	}
}

func hasControl(b []byte) bool {
	for _, c := range b[plainQueryLen(b):] {
		if bytesconv.IsControl(c) {
			return true
		}
	}
	return false
}

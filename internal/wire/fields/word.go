package fields

import (
	"encoding/binary"
	"math/bits"
)

// The tests in this file take eight bytes at a time, which BenchmarkParseBrowserRequest and BenchmarkSet pay for.
// A mask has the high bit of each byte that passes.
const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// lettersAndDashes is exact up to and including the first byte that is not ASCII.
func lettersAndDashes(word uint64) (letters, dashes uint64) {
	lower := word | ones*0x20
	letters = (lower + ones*(0x80-'a')) &^ (lower + ones*(0x7f-'z'))
	dashes = ^((word ^ ones*'-') + ones*0x7f)
	return letters &^ word & highs, dashes &^ word & highs
}

// SkipName is Token.Skip, for text that is mostly letters and dashes.
func SkipName(b []byte, i int) int {
	for ; i <= len(b)-8; i += 8 {
		letters, dashes := lettersAndDashes(binary.LittleEndian.Uint64(b[i : i+8 : i+8]))
		if others := highs ^ (letters | dashes); others != 0 {
			i += bits.TrailingZeros64(others) / 8
			break
		}
	}
	return Token.Skip(b, i)
}

// isPlainlyNormal reports whether name is in normal form, if it is at least eight letters and dashes. Else it is false.
func isPlainlyNormal(name []byte) bool {
	last := len(name) - 8
	for i := 0; last >= 0; i = min(i+8, last) {
		word := binary.LittleEndian.Uint64(name[i : i+8 : i+8])
		letters, dashes := lettersAndDashes(word)
		starts := dashes << 8
		if i == 0 || name[i-1] == '-' {
			starts |= 0x80
		}
		if capitals := letters &^ (word << 2); letters|dashes != highs || capitals != letters&starts {
			return false
		}
		if i == last {
			return true
		}
	}
	return false
}

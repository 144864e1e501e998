package message

import (
	"strconv"

	"github.com/brisk/brisk/internal/bytesconv"
)

// AppendUint appends n in decimal. It panics if n is negative.
func AppendUint(dst []byte, n int) []byte {
	if n < 0 {
		panic("brisk: a negative number was given as an unsigned one")
	}
	return strconv.AppendUint(dst, uint64(n), 10)
}

// ParseUint reads buf, which must be all decimal digits and fit an int. It returns -1 with an error.
func ParseUint(buf []byte) (int, error) { return bytesconv.ParseUint(buf) }

// ParseUfloat reads a finite number, in the syntax of strconv.ParseFloat but with no minus sign.
// It returns -1 with an error.
func ParseUfloat(buf []byte) (float64, error) { return bytesconv.ParseUfloat(buf) }

package bytesconv

import (
	"errors"
	"math"
	"strconv"

	"github.com/brisk/brisk/internal/mem"
)

var (
	errNoDigits  = errors.New("brisk: empty number")
	errNotDigit  = errors.New("brisk: a number may hold only the digits 0-9")
	errOverflow  = errors.New("brisk: number is too large")
	errNotUfloat = errors.New("brisk: not a finite, unsigned floating-point number")
)

// ParseUint reads b, which must be all decimal digits and fit an int. It returns -1 with an error.
func ParseUint(b []byte) (int, error) {
	if len(b) == 0 {
		return -1, errNoDigits
	}
	n := 0
	for _, c := range b {
		digit := int(c - '0')
		if digit > 9 {
			return -1, errNotDigit
		}
		if n >= math.MaxInt/10 && n > (math.MaxInt-digit)/10 {
			return -1, errOverflow
		}
		n = n*10 + digit
	}
	return n, nil
}

// ParseUfloat reads a finite number that has no minus sign. It returns -1 with an error.
func ParseUfloat(b []byte) (float64, error) {
	f, err := strconv.ParseFloat(mem.String(b), 64)
	if err != nil || math.Signbit(f) || math.IsInf(f, 0) || math.IsNaN(f) {
		return -1, errNotUfloat
	}
	return f, nil
}

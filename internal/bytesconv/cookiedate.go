package bytesconv

import (
	"strings"
	"time"

	"github.com/brisk/brisk/internal/mem"
)

// ParseCookieDate reads the Expires attribute of a cookie as browsers do (RFC 6265, 5.1.1): it takes
// the first time of day, day, month and year that it finds, in any order, and ignores the zone.
func ParseCookieDate(b []byte) (time.Time, error) {
	hour, minute, second, day, month, year := -1, -1, -1, -1, -1, -1
	for token := range strings.FieldsFuncSeq(mem.String(b), separatesDateTokens) {
		number, length := leadingNumber(token)
		if h, m, s, ok := timeOfDay(token); ok && hour < 0 {
			hour, minute, second = h, m, s
		} else if day < 0 && (length == 1 || length == 2) {
			day = number
		} else if m := monthOf(token); m > 0 && month < 0 {
			month = m
		} else if year < 0 && length >= 2 && length <= 4 {
			year = number
		}
	}
	switch {
	case year >= 0 && year < 70:
		year += 2000
	case year >= 70 && year < 100:
		year += 1900
	}
	t := time.Date(year, time.Month(month), day, hour, minute, second, 0, gmt)
	if year < 1601 || month < 0 || hour < 0 || hour > 23 || minute > 59 || second > 59 || t.Day() != day { // a day that the month lacks rolls over
		return time.Time{}, errNotDate
	}
	return t, nil
}

var dateSeparators = SetOf("\t !\"#$%&'()*+,-./;<=>?@[\\]^_`{|}~")

func separatesDateTokens(r rune) bool { return r < 0x80 && dateSeparators[r] }

// leadingNumber returns the value of the digits that s starts with, and how many they are.
func leadingNumber(s string) (number, length int) {
	for length < len(s) && s[length]-'0' <= 9 {
		length++
	}
	return digits(s[:length]), length
}

// timeOfDay reads three numbers of one or two digits, with colons between them.
func timeOfDay(s string) (hour, minute, second int, ok bool) {
	var parts [3]int
	for i := range parts {
		number, length := leadingNumber(s)
		rest, colon := strings.CutPrefix(s[length:], ":")
		if length < 1 || length > 2 || i < 2 && !colon {
			return 0, 0, 0, false
		}
		parts[i], s = number, rest
	}
	return parts[0], parts[1], parts[2], true
}

// monthOf returns the number of the month whose first three letters start s, or 0.
func monthOf(s string) int {
	for month := 0; month < 12 && len(s) >= 3; month++ {
		if strings.EqualFold(s[:3], monthNames[3*month:][:3]) {
			return month + 1
		}
	}
	return 0
}

package bytesconv

import (
	"errors"
	"strings"
	"time"

	"github.com/brisk/brisk/internal/mem"
)

const (
	dateLayout = "Mon, 02 Jan 2006 15:04:05 GMT"
	dayNames   = "SunMonTueWedThuFriSat"
	monthNames = "JanFebMarAprMayJunJulAugSepOctNovDec"
)

var (
	gmt        = time.FixedZone("GMT", 0)
	errNotDate = errors.New("brisk: not an HTTP date")
)

// AppendHTTPDate appends t in the form "Sun, 06 Nov 1994 08:49:37 GMT" (RFC 9110, 5.6.7).
func AppendHTTPDate(dst []byte, t time.Time) []byte {
	t = t.UTC()
	year, month, day := t.Date()
	if year < 0 || year > 9999 {
		return t.AppendFormat(dst, dateLayout)
	}
	hour, minute, second := t.Clock()
	dst = append(dst, dateLayout...)
	b := dst[len(dst)-len(dateLayout):]
	copy(b[:3], dayNames[3*t.Weekday():])
	putTwoDigits(b[5:], day)
	copy(b[8:11], monthNames[3*(month-1):])
	putTwoDigits(b[12:], year/100)
	putTwoDigits(b[14:], year%100)
	putTwoDigits(b[17:], hour)
	putTwoDigits(b[20:], minute)
	putTwoDigits(b[23:], second)
	return dst
}

func putTwoDigits(b []byte, n int) {
	b[0], b[1] = byte('0'+n/10), byte('0'+n%10)
}

// ParseHTTPDate reads a date in any of the three forms of RFC 9110, 5.6.7.
func ParseHTTPDate(b []byte) (time.Time, error) {
	if t, ok := parseFixedDate(mem.String(b)); ok {
		return t, nil
	}
	text := string(b) // a copy, because the result may keep the zone's name
	for _, layout := range [...]string{dateLayout, time.RFC850, time.ANSIC} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errNotDate
}

// parseFixedDate reads exactly what AppendHTTPDate writes.
func parseFixedDate(s string) (time.Time, bool) {
	if len(s) != len(dateLayout) || s[3:5] != ", " || s[7] != ' ' || s[11] != ' ' ||
		s[16] != ' ' || s[19] != ':' || s[22] != ':' || s[25:] != " GMT" {
		return time.Time{}, false
	}
	month := strings.Index(monthNames, s[8:11])
	day, year := digits(s[5:7]), digits(s[12:16])
	hour, minute, second := digits(s[17:19]), digits(s[20:22]), digits(s[23:25])
	if strings.Index(dayNames, s[:3])%3 != 0 || month%3 != 0 ||
		day|year|hour|minute|second < 0 || hour > 23 || minute > 59 || second > 59 {
		return time.Time{}, false
	}
	t := time.Date(year, time.Month(month/3+1), day, hour, minute, second, 0, gmt)
	return t, t.Day() == day // a day that the month lacks rolls over
}

// digits returns -1 if s is no number.
func digits(s string) int {
	n, _ := ParseUint(mem.Bytes(s))
	return n
}

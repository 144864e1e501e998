package bytesconv

import "time"

const (
	dateLayout = "Mon, 02 Jan 2006 15:04:05 GMT"
	dayNames   = "SunMonTueWedThuFriSat"
	monthNames = "JanFebMarAprMayJunJulAugSepOctNovDec"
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

package message

import (
	"bytes"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"time"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
)

// AppendHTMLEscape appends s with the five characters & < > " ' written as entities,
// which makes it safe in the text of a page and in a quoted attribute.
func AppendHTMLEscape(dst []byte, s string) []byte {
	start := 0
	for i := range len(s) {
		if c := s[i]; int(c) < len(htmlEntities) && htmlEntities[c] != "" {
			dst, start = append(append(dst, s[start:i]...), htmlEntities[c]...), i+1
		}
	}
	return append(dst, s[start:]...)
}

var htmlEntities = [...]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '"': "&#34;", '\'': "&#39;"}

// AppendHTMLEscapeBytes is AppendHTMLEscape for bytes.
func AppendHTMLEscapeBytes(dst, s []byte) []byte { return AppendHTMLEscape(dst, mem.String(s)) }

// AppendQuotedArg appends src percent-encoded as a name or value of a query. A space becomes '+'.
func AppendQuotedArg(dst, src []byte) []byte { return bytesconv.AppendQuotedArg(dst, src) }

// AppendUnquotedArg undoes AppendQuotedArg. A '%' that starts no escape stands for itself.
// With dst = src[:0] it decodes in place.
func AppendUnquotedArg(dst, src []byte) []byte { return bytesconv.AppendUnquotedArg(dst, src) }

// AppendHTTPDate appends date in the form "Sun, 06 Nov 1994 08:49:37 GMT".
func AppendHTTPDate(dst []byte, date time.Time) []byte { return bytesconv.AppendHTTPDate(dst, date) }

// ParseHTTPDate reads what AppendHTTPDate writes, and the two older forms of RFC 9110, 5.6.7.
func ParseHTTPDate(date []byte) (time.Time, error) { return bytesconv.ParseHTTPDate(date) }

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

// AppendIPv4 appends ip in dotted decimal. If ip is no IPv4 address, it appends words that say so.
func AppendIPv4(dst []byte, ip net.IP) []byte {
	v4 := ip.To4()
	if v4 == nil {
		return append(dst, "non-v4 ip passed to AppendIPv4"...)
	}
	return netip.AddrFrom4([net.IPv4len]byte(v4)).AppendTo(dst)
}

// ParseIPv4 reads a dotted-decimal address into dst, or into a new slice if dst is too short.
// Leading zeros do not mean octal. With an error, dst is returned unchanged.
func ParseIPv4(dst net.IP, ipStr []byte) (net.IP, error) {
	var ip [net.IPv4len]byte
	rest := ipStr
	for i := range ip {
		part, after, more := bytes.Cut(rest, []byte("."))
		n, err := ParseUint(part)
		if err != nil || n > 255 || more != (i < len(ip)-1) {
			return dst, fmt.Errorf("brisk: %.64q is not an IPv4 address", string(ipStr))
		}
		ip[i], rest = byte(n), after
	}
	if v4 := dst.To4(); v4 != nil {
		dst = v4 // an address in its 16-byte form stays a valid one
	}
	return append(dst[:0], ip[:]...), nil
}

// CoarseTimeNow returns the time without its fraction of a second.
//
// Deprecated: Use time.Now, which is no slower.
func CoarseTimeNow() time.Time { return time.Now().Truncate(time.Second) }

package message

import (
	"bytes"
	"fmt"
	"net"
	"net/netip"
)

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

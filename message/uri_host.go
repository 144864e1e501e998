package message

import (
	"bytes"
	"fmt"
	"net/netip"
	"strconv"
	"unicode/utf8"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
)

// An EscapeError is a percent-escape that is malformed, or that a host may not hold.
type EscapeError string

// Error quotes the escape.
func (e EscapeError) Error() string { return "brisk: invalid URL escape " + strconv.Quote(string(e)) }

// An InvalidHostError is a character that a host may not hold.
type InvalidHostError string

// Error quotes the character.
func (e InvalidHostError) Error() string {
	return "brisk: invalid character " + strconv.Quote(string(e)) + " in host name"
}

var (
	inUserinfo = bytesconv.SetOf(bytesconv.Alphanumeric + "-._~!$&'()*+,;=:%@")
	inHost     = bytesconv.SetOf(bytesconv.Alphanumeric + `-._~!$&'()*+,;=:[]<>"`)
)

// parseAuthority sets the user name, the password and the host (RFC 3986, 3.2).
func (u *URI) parseAuthority(authority []byte) error {
	if isPlainHost(authority) {
		u.host = mem.Copy(u.storage(), authority)
		return nil
	}
	if at := bytes.LastIndexByte(authority, '@'); at >= 0 {
		if !inUserinfo.HasAll(authority[:at]) {
			return ErrorInvalidURI
		}
		username, password, _ := bytes.Cut(authority[:at], []byte(":"))
		u.username, u.password = u.unquoted(username), u.unquoted(password)
		authority = authority[at+1:]
	}
	u.SetHostBytes(authority)
	if err := checkHost(authority); err != nil {
		return err
	}
	if bytes.IndexByte(authority, '%') >= 0 {
		u.host = bytesconv.Lower(u.unquoted(authority))
	}
	return nil
}

func (u *URI) unquoted(b []byte) []byte {
	return u.storage().Keep(bytesconv.AppendUnquoted(u.arena.Room(len(b)), b))
}

func checkHost(host []byte) error {
	if len(host) > 0 && host[0] == '[' {
		return checkIPv6Host(host)
	}
	if bytes.ContainsAny(host, "[]") {
		return hostError(host, "has a stray bracket")
	}
	if colon := bytes.IndexByte(host, ':'); colon >= 0 && !isOptionalPort(host[colon:]) {
		return hostError(host, "has an invalid port")
	}
	return checkHostText(host, isBeyondASCII)
}

func isBeyondASCII(c byte) bool { return c >= utf8.RuneSelf }

// checkIPv6Host checks a host such as "[fe80::1%25en0]:80" (RFC 6874).
func checkIPv6Host(host []byte) error {
	end := bytes.LastIndexByte(host, ']')
	if end < 0 {
		return hostError(host, "lacks its closing bracket")
	}
	if !isOptionalPort(host[end+1:]) {
		return hostError(host, "has an invalid port")
	}
	address, zone, hasZone := bytes.Cut(host[1:end], []byte("%25"))
	beforeZone, _, _ := bytes.Cut(host, []byte("%25"))
	if err := checkHostText(beforeZone, isBeyondASCII); err != nil {
		return err
	}
	if err := checkHostText(zone, func(c byte) bool { return c == ' ' || inHost[c] }); err != nil {
		return err
	}
	emptyZone := hasZone && len(zone) == 0
	if ip, err := netip.ParseAddr(mem.String(address)); err != nil || !ip.Is6() || ip.Zone() != "" || emptyZone {
		return hostError(host, "is no IPv6 address")
	}
	return nil
}

// checkHostText checks each character and escape of a part of a host. "%25" is always allowed.
func checkHostText(text []byte, mayBeEscaped func(byte) bool) error {
	for i, c := range text {
		if c == '%' {
			if decoded, ok := bytesconv.Unescape(text[i:]); !ok || decoded != '%' && !mayBeEscaped(decoded) {
				return EscapeError(text[i:min(i+3, len(text))])
			}
		} else if !isBeyondASCII(c) && !inHost[c] {
			return InvalidHostError(text[i : i+1])
		}
	}
	return nil
}

// isOptionalPort reports whether b is empty, or a colon and any number of digits.
func isOptionalPort(b []byte) bool {
	if len(b) == 0 {
		return true
	}
	for _, c := range b[1:] {
		if c-'0' > 9 {
			return false
		}
	}
	return b[0] == ':'
}

func hostError(host []byte, fault string) error {
	return fmt.Errorf("brisk: host %.64q %s", string(host), fault)
}

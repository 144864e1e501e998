package middleware

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net/netip"
	"strings"
)

const (
	proxyV1Start = "PROXY "
	proxyV2Start = "\r\n\r\n\x00\r\nQUIT\n"
	proxyV2Fixed = 16 // the start, the command, the family and the length
	maxProxyV1   = 107
	maxProxyV2   = 4096
)

var (
	errNoProxyHeader   = errors.New("brisk: a trusted proxy's connection does not start with a PROXY header")
	errBadProxyHeader  = errors.New("brisk: malformed PROXY header")
	errLongProxyHeader = errors.New("brisk: the PROXY header is too long")
)

// A proxyHeader has no addresses if the proxy speaks for itself, or for a client without an IP address.
type proxyHeader struct{ source, destination netip.AddrPort }

// parseProxyHeader returns the header at the start of in and its size, which is zero if more must come.
func parseProxyHeader(in []byte) (h proxyHeader, size int, err error) {
	switch {
	case mayStartWith(in, proxyV1Start):
		return parseProxyV1(in)
	case mayStartWith(in, proxyV2Start):
		return parseProxyV2(in)
	}
	return h, 0, errNoProxyHeader
}

func mayStartWith(in []byte, start string) bool {
	n := min(len(in), len(start))
	return string(in[:n]) == start[:n]
}

func parseProxyV1(in []byte) (h proxyHeader, size int, err error) {
	size = bytes.IndexByte(in[:min(len(in), maxProxyV1)], '\n') + 1
	if size == 0 {
		if len(in) >= maxProxyV1 {
			err = errLongProxyHeader
		}
		return h, 0, err
	}
	line, ended := strings.CutSuffix(string(in[len(proxyV1Start):size]), "\r\n")
	words := strings.Split(line, " ")
	if ended && words[0] == "UNKNOWN" {
		return h, size, nil
	}
	if ended && len(words) == 5 {
		h = proxyHeader{parseProxyEnd(words[0], words[1], words[3]), parseProxyEnd(words[0], words[2], words[4])}
	}
	if !h.source.IsValid() || !h.destination.IsValid() {
		return proxyHeader{}, 0, errBadProxyHeader
	}
	return h, size, nil
}

func parseProxyEnd(family, host, port string) (end netip.AddrPort) {
	switch {
	case strings.ContainsAny(host, "%[]") || strings.Contains(port, ":") || len(port) > 1 && port[0] == '0':
	case family == "TCP4":
		end, _ = netip.ParseAddrPort(host + ":" + port)
	case family == "TCP6":
		end, _ = netip.ParseAddrPort("[" + host + "]:" + port)
	}
	return netip.AddrPortFrom(end.Addr().Unmap(), end.Port())
}

func parseProxyV2(in []byte) (h proxyHeader, size int, err error) {
	const (
		commandLocal, commandProxy = 0x20, 0x21
		tcp4, tcp6                 = 0x11, 0x21
		lastFamily, lastTransport  = 3, 2
	)
	if len(in) < proxyV2Fixed {
		return h, 0, nil
	}
	command, kind := in[12], in[13]
	size = proxyV2Fixed + int(binary.BigEndian.Uint16(in[14:]))
	switch {
	case command != commandLocal && (command != commandProxy || kind>>4 > lastFamily || kind&0xf > lastTransport):
		return h, 0, errBadProxyHeader
	case size > maxProxyV2:
		return h, 0, errLongProxyHeader
	case size > len(in):
		return h, 0, nil
	case command == commandLocal || kind != tcp4 && kind != tcp6:
		return h, size, nil
	}
	body, width := in[proxyV2Fixed:size], 4
	if kind == tcp6 {
		width = 16
	}
	if len(body) < 2*width+4 {
		return h, 0, errBadProxyHeader
	}
	end := func(i int) netip.AddrPort {
		addr, _ := netip.AddrFromSlice(body[i*width:][:width])
		return netip.AddrPortFrom(addr.Unmap(), binary.BigEndian.Uint16(body[2*width+2*i:]))
	}
	return proxyHeader{end(0), end(1)}, size, nil
}

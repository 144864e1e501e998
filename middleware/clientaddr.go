package middleware

import (
	"cmp"
	"net"
	"net/netip"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/wire/fields"
)

// maxHops is how many entries of a forwarding field are looked at.
const maxHops = 32

// ClientAddrConfig configures [ClientAddr]. The zero value believes nobody.
type ClientAddrConfig struct {
	// TrustedProxies are your own: addresses, ranges such as "10.0.0.0/8", or "unix" for peers on a Unix socket.
	TrustedProxies []string
	// Header is the one field that those proxies write, by default X-Forwarded-For. Forwarded is read
	// as RFC 7239 has it, and any other, such as X-Real-Ip, as a list of addresses.
	Header string
	// SchemeHeader, if set, is a field such as X-Forwarded-Proto or Forwarded whose last entry says
	// whether the client used HTTPS. That becomes the scheme of RequestCtx.URI.
	SchemeHeader string
}

// ClientAddr makes RemoteAddr and RemoteIP those of the client behind trusted proxies: the last
// address in the field that is not itself trusted. What a client writes there is never reached, and
// a request that no trusted proxy delivered is left alone. An entry that is no address ends the
// search at the proxy that wrote it.
func ClientAddr(config ClientAddrConfig) Middleware {
	trusted, name := newPeerSet("ClientAddr", config.TrustedProxies), cmp.Or(config.Header, brisk.HeaderXForwardedFor)
	if !fields.IsToken(name) || config.SchemeHeader != "" && !fields.IsToken(config.SchemeHeader) {
		badConfig("ClientAddr", "Header %q or SchemeHeader %q is not a field name", name, config.SchemeHeader)
	}
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			if trusted.hasPeer(ctx.RemoteAddr()) {
				if client := findClient(ctx, name, &trusted); client.IsValid() {
					ctx.SetRemoteAddr(net.TCPAddrFromAddrPort(client))
				}
				if config.SchemeHeader != "" {
					adoptScheme(ctx, config.SchemeHeader)
				}
			}
			next(ctx)
		}
	}
}

func findClient(ctx *brisk.RequestCtx, name string, trusted *peerSet) (client netip.AddrPort) {
	hops := 0
	for line := range fieldLines(ctx, name) {
		for entry := ""; line != ""; {
			hops++
			if hops > maxHops {
				return client
			}
			line, entry = cutLast(line, ',')
			if entry == "" {
				continue
			}
			node := parseNode(valueOf(name, entry, "for"))
			if !node.IsValid() {
				return client
			}
			client = node
			if !trusted.has(client.Addr()) {
				return client
			}
		}
	}
	return client
}

func adoptScheme(ctx *brisk.RequestCtx, name string) {
	for line := range fieldLines(ctx, name) {
		_, entry := cutLast(line, ',')
		if scheme := strings.ToLower(valueOf(name, entry, "proto")); scheme == "https" || scheme == "http" {
			ctx.URI().SetScheme(scheme)
		}
		return
	}
}

// valueOf returns a parameter of an entry in Forwarded, and an entry of any other field as it is.
func valueOf(name, entry, parameter string) string {
	if !fields.EqualFold(name, brisk.HeaderForwarded) {
		return entry
	}
	for pair := ""; entry != ""; {
		entry, pair = cutLast(entry, ';')
		if key, value, _ := strings.Cut(pair, "="); fields.EqualFold(key, parameter) {
			return strings.TrimSuffix(strings.TrimPrefix(value, `"`), `"`)
		}
	}
	return ""
}

// cutLast splits at the last separator outside quotes. It reads from the
// end, so a quote that a client left open cannot hide what a proxy appended.
func cutLast(list string, separator byte) (rest, last string) {
	quoted := false
	for i := len(list) - 1; i >= 0; i-- {
		switch {
		case list[i] == '"':
			// Inside a string each quote is escaped, and the one that opens it never is.
			quoted = !quoted || i > 0 && list[i-1] == '\\'
		case list[i] == separator && !quoted:
			return list[:i], fields.TrimSpace(list[i+1:])
		}
	}
	return "", fields.TrimSpace(list)
}

// parseNode takes an address with or without brackets and port. A port that is no number becomes zero.
func parseNode(text string) netip.AddrPort {
	node, err := netip.ParseAddrPort(text)
	if err != nil {
		text, _, _ = strings.Cut(text, ":_") // RFC 7239, 6.3
		if len(text) > 2 && text[0] == '[' && text[len(text)-1] == ']' {
			text = text[1 : len(text)-1]
		}
		addr, _ := netip.ParseAddr(text)
		node = netip.AddrPortFrom(addr, 0)
	}
	return netip.AddrPortFrom(node.Addr().WithZone("").Unmap(), node.Port())
}

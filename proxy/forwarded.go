package proxy

import (
	"net"
	"net/netip"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

var (
	forwardedFor   = []byte("X-Forwarded-For")[:15:15]
	forwardedHost  = []byte("X-Forwarded-Host")[:16:16]
	forwardedProto = []byte("X-Forwarded-Proto")[:17:17]

	schemeHTTP, schemeHTTPS = []byte("http")[:4:4], []byte("https")[:5:5]
)

// peerAddress returns the peer's IP, if it has one, and whether that is a trusted proxy's.
// Trust goes by the connection, because middleware may have made RemoteAddr that proxy's client.
func (f *flight) peerAddress() (peer netip.Addr, trusted bool) {
	if conn := f.exchange.Addresses(); conn != nil && len(f.proxy.config.TrustedProxies) > 0 {
		peer, trusted = f.ipOf(conn.RemoteAddr())
		if trusted {
			return peer, true
		}
	}
	return f.ipOf(f.ctx.RemoteAddr())
}

// ipOf returns the IP of addr, if it has one, and whether that is a trusted proxy's.
func (f *flight) ipOf(addr net.Addr) (peer netip.Addr, trusted bool) {
	if tcp, ok := addr.(*net.TCPAddr); ok {
		peer, _ = netip.AddrFromSlice(tcp.IP)
		peer = peer.Unmap()
	}
	for _, network := range f.proxy.config.TrustedProxies {
		if network.Contains(peer) {
			return peer, true
		}
	}
	return peer, false
}

// isForwarding reports whether a backend would trust a field to come from a proxy.
func isForwarding(name string) bool {
	const family = "x-forwarded-"
	return fields.SameVariable(name[:min(len(name), len(family))], family) ||
		fields.SameVariable(name, "forwarded") || fields.SameVariable(name, "x-real-ip")
}

// setForwarded adds the peer to X-Forwarded-For, and says what it asked for unless a trusted proxy has done so.
func setForwarded(h *fields.Header, peer netip.Addr, host []byte, secure, trusted bool) {
	if peer.IsValid() {
		var chain []byte
		if trusted {
			h.Fields.RemoveFunc(func(f *fields.Field) bool {
				earlier := f.Is(mem.String(forwardedFor))
				if earlier && len(f.Value) > 0 {
					chain = append(append(chain, f.Value...), ", "...)
				}
				return earlier
			})
		}
		const longestIP = len("1111:2222:3333:4444:5555:6666:7777:8888")
		addNormalized(h, forwardedFor, h.Arena.Keep(peer.AppendTo(append(h.Arena.Room(len(chain)+longestIP), chain...))))
	}
	if len(host) > 0 && !(trusted && len(findField(h, mem.String(forwardedHost))) > 0) {
		addNormalized(h, forwardedHost, host)
	}
	if scheme := schemeHTTP; !(trusted && len(findField(h, mem.String(forwardedProto))) > 0) {
		if secure {
			scheme = schemeHTTPS
		}
		addNormalized(h, forwardedProto, scheme)
	}
}

// addNormalized appends a field whose name is in its normal form, and copies nothing.
func addNormalized(h *fields.Header, name, value []byte) {
	h.Fields.Append(fields.Other, name, value)
	h.Fields.All[len(h.Fields.All)-1].Spelled = true
}

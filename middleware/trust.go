package middleware

import (
	"net"
	"net/netip"
	"slices"
)

// A peerSet holds the proxies that are believed.
type peerSet struct {
	ranges []netip.Prefix
	unix   bool
}

func newPeerSet(constructor string, peers []string) (set peerSet) {
	for _, text := range peers {
		if text == "unix" {
			set.unix = true
			continue
		}
		prefix, err := netip.ParsePrefix(text)
		if addr, addrErr := netip.ParseAddr(text); addrErr == nil && addr.Zone() == "" {
			prefix, err = netip.PrefixFrom(addr.Unmap(), addr.Unmap().BitLen()), nil
		}
		if err != nil || prefix.Addr().Is4In6() {
			badConfig(constructor, `%q in TrustedProxies is not an address, a range such as 10.0.0.0/8, or "unix"`, text)
		}
		if prefix.Bits() == 0 {
			badConfig(constructor, "trusting %s would let every client choose its own address: list your proxies", text)
		}
		set.ranges = append(set.ranges, prefix)
	}
	return set
}

func (s *peerSet) has(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	return slices.ContainsFunc(s.ranges, func(p netip.Prefix) bool { return p.Contains(addr) })
}

func (s *peerSet) hasPeer(addr net.Addr) bool {
	switch addr := addr.(type) {
	case *net.TCPAddr:
		return s.has(addr.AddrPort().Addr())
	case *net.UnixAddr:
		return s.unix
	}
	return false
}

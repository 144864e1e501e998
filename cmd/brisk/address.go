package main

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"

	"github.com/brisk/brisk/cmd/brisk/internal/parse"
)

// An address is where to listen. An empty host means every interface.
type address struct{ host, port string }

func (a address) String() string { return net.JoinHostPort(a.host, a.port) }

// network keeps 0.0.0.0 to IPv4, which "tcp" would not.
func (a address) network() string {
	if ip, err := netip.ParseAddr(a.host); err == nil && ip.Is4() {
		return "tcp4"
	}
	return "tcp"
}

func (a address) isWildcard() bool { return a.host == "" || net.ParseIP(a.host).IsUnspecified() }

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// parseAddress is [parse.Address]. What the text leaves out comes from fallback.
func parseAddress(text string, fallback address) (a address, scheme string, err error) {
	a.host, a.port, scheme, err = parse.Address(text, fallback.host, fallback.port)
	return a, scheme, err
}

// addressOf returns where u's server listens.
func addressOf(u *url.URL) address {
	if u.Scheme == "https" {
		return address{u.Hostname(), cmp.Or(u.Port(), "443")}
	}
	return address{u.Hostname(), cmp.Or(u.Port(), "80")}
}

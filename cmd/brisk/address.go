package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/brisk/brisk/internal/wire/http1"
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

// parseAddress takes 8080, :8080, a host with or without a port, or a URL, whose scheme it returns.
// What the text leaves out comes from fallback.
func parseAddress(text string, fallback address) (a address, scheme string, err error) {
	text = strings.TrimSpace(text)
	if isNumber(strings.TrimSuffix(text, "/")) {
		text = fallback.host + ":" + text
	}
	u, err := splitURL(text)
	switch {
	case err != nil:
		return a, "", err
	case u.Scheme != "" && u.Scheme != "http" && u.Scheme != "https", !namesOnlyAHost(u):
		return a, "", errors.New("give only a host and a port, such as localhost:8080")
	}
	return address{u.Hostname(), cmp.Or(u.Port(), fallback.port)}, u.Scheme, nil
}

// parseURL takes a URL to connect to. The scheme may be left out, and the host if it is localhost.
func parseURL(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if start, _, _ := strings.Cut(text, "/"); isNumber(start) {
		text = ":" + text
	}
	u, err := splitURL(text)
	if err != nil {
		return nil, err
	}
	if u.Port() == "0" {
		return nil, errPort
	}
	if u.Hostname() == "" {
		u.Host = "localhost" + u.Host
	}
	if u.Scheme == "" && u.Port() == "443" {
		u.Scheme = "https"
	}
	u.Scheme = cmp.Or(u.Scheme, "http")
	if u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "h2c" {
		return nil, errors.New("start it with http://, https:// or h2c://")
	}
	return u, nil
}

var errPort = errors.New("a port is a number from 1 to 65535")

// splitURL returns a URL with a host or a port, and perhaps no scheme.
func splitURL(text string) (*url.URL, error) {
	if ip, err := netip.ParseAddr(text); err == nil && ip.Is6() {
		text = "[" + text + "]"
	}
	if start, _, _ := strings.Cut(text, "/"); !strings.HasSuffix(start, ":") { // no scheme
		text = "//" + text
	}
	u, err := url.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%w: write it like localhost:8080 or http://[::1]:8080/", errors.Unwrap(err))
	}
	u.Host = strings.ToLower(strings.TrimSuffix(u.Host, ":"))
	if u.Host == "" || !http1.ValidHost([]byte(u.Host)) || strings.Count(u.Host, ":") > 1 && u.Host[0] != '[' {
		return nil, errors.New("write it like localhost:8080 or http://[::1]:8080/")
	}
	if err := checkHost(u.Hostname()); err != nil {
		return nil, err
	}
	if _, err := strconv.ParseUint(cmp.Or(u.Port(), "0"), 10, 16); err != nil {
		return nil, errPort
	}
	return u, nil
}

// checkHost refuses what a URL allows and no resolver knows, which is mostly a list or a mistyped address.
func checkHost(host string) error {
	_, notIP := netip.ParseAddr(host)
	switch {
	case host == "" || notIP == nil:
	case strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-._") != "":
		return errors.New("a host's name has only letters, digits, dots, hyphens and underscores")
	case strings.Trim(host, "0123456789-._") == "":
		return fmt.Errorf("%s is neither a port, a name nor an IP address: write it like 3000 or 127.0.0.1:3000", host)
	}
	return nil
}

func namesOnlyAHost(u *url.URL) bool {
	return u.User == nil && strings.Trim(u.Path, "/") == "" && u.RawQuery == "" && u.Fragment == ""
}

// addressOf returns where u's server listens.
func addressOf(u *url.URL) address {
	if u.Scheme == "https" {
		return address{u.Hostname(), cmp.Or(u.Port(), "443")}
	}
	return address{u.Hostname(), cmp.Or(u.Port(), "80")}
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

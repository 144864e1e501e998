// Package parse reads addresses, sizes and times as people type them, on a command line or in a file.
// An error says how to write the value, and leaves it to the caller to say where it stood.
package parse

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/brisk/brisk/internal/wire/http1"
)

// Address takes 8080, :8080, a host with or without a port, or a URL, whose scheme it returns.
// The defaults stand in for what the text leaves out. An empty host means every interface.
func Address(text, defaultHost, defaultPort string) (host, port, scheme string, err error) {
	text = strings.TrimSpace(text)
	if isNumber(strings.TrimSuffix(text, "/")) {
		text = defaultHost + ":" + text
	}
	u, err := splitURL(text)
	switch {
	case err != nil:
		return "", "", "", err
	case u.Scheme != "" && u.Scheme != "http" && u.Scheme != "https", !NamesOnlyAHost(u):
		return "", "", "", errors.New("give only a host and a port, such as localhost:8080")
	}
	return u.Hostname(), cmp.Or(u.Port(), defaultPort), u.Scheme, nil
}

// URL takes a URL to connect to. The scheme may be left out, and the host if it is localhost.
func URL(text string) (*url.URL, error) {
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

// NamesOnlyAHost reports whether u has no credentials, path, query or fragment.
func NamesOnlyAHost(u *url.URL) bool {
	return u.User == nil && strings.Trim(u.Path, "/") == "" && u.RawQuery == "" && u.Fragment == ""
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// Network takes an IP address, or a network such as 10.0.0.0/8.
func Network(text string) (netip.Prefix, error) {
	network, err := netip.ParsePrefix(text)
	if ip, ipErr := netip.ParseAddr(text); ipErr == nil {
		network, err = ip.Unmap().Prefix(ip.Unmap().BitLen())
	}
	if err != nil || network.Addr().Is4In6() {
		return network, errors.New("give an IP address, or a network such as 10.0.0.0/8")
	}
	return network, nil
}

// WithoutCredentials keeps a URL's password out of an error, which may end up in a log.
func WithoutCredentials(url string) string { return url[strings.LastIndex(url, "@")+1:] }

package proxy

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"syscall"

	"github.com/brisk/brisk/internal/wire/http1"
)

// maxSocketPath leaves room for the zero that ends a path.
const maxSocketPath = len(syscall.RawSockaddrUnix{}.Path) - 1

// An address says where a backend is, and what it speaks.
type address struct {
	scheme string // http, https or h2c
	host   string // with its port, if one was given; localhost for a socket
	socket string // the path of a Unix socket, or empty
}

// String returns the address as Config.Backends takes it.
func (a address) String() string {
	switch {
	case a.socket == "":
		return a.scheme + "://" + a.host
	case a.scheme == "http":
		return "unix:" + a.socket
	}
	return a.scheme + "://unix:" + a.socket
}

func parseBackend(text string) (address, error) {
	if a, isSocket := cutSocket(strings.TrimSpace(text)); isSocket {
		if advice := checkSocket(a); advice != "" {
			return address{}, fmt.Errorf("brisk: backend %q: %s", text, advice)
		}
		return a, nil
	}
	return parseURL(text)
}

// cutSocket takes apart [scheme://]unix:path. With a number for the path, that is a host named unix and its port.
func cutSocket(text string) (a address, ok bool) {
	a = address{scheme: "http", host: "localhost"}
	if scheme, rest, found := strings.Cut(text, ":"); found && !strings.EqualFold(scheme, "unix") {
		a.scheme, text = strings.ToLower(scheme), strings.TrimPrefix(rest, "//")
	}
	kind, path, found := strings.Cut(text, ":")
	if strings.HasPrefix(path, "//") { // unix:///run/app.sock, as Docker and gRPC write it
		path = "/" + strings.TrimLeft(path, "/")
	}
	a.socket = path
	return a, found && strings.EqualFold(kind, "unix") && !isPort(path)
}

// checkSocket says what to do about a, or nothing if it is fine.
func checkSocket(a address) string {
	switch {
	case a.scheme != "http" && a.scheme != "h2c", a.socket == "":
		return "write a Unix socket as unix:/path, or as h2c://unix:/path for HTTP/2"
	case len(a.socket) > maxSocketPath:
		return fmt.Sprintf("the path of a Unix socket has at most %d bytes: move it, or give a relative path", maxSocketPath)
	}
	return ""
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(strings.TrimSuffix(text, "/"), 10, 64)
	return err == nil
}

// parseURL takes a URL that has a known scheme, a host, and nothing else.
func parseURL(text string) (address, error) {
	full := strings.TrimSpace(text)
	if isPort(full) {
		full = ":" + full
	}
	if !strings.Contains(full, "://") {
		full = "http://" + full
	}
	u, err := url.Parse(full)
	if err != nil && strings.Contains(text, "@") || err == nil && u.User != nil {
		// The error goes to a log, so it leaves out the password.
		return address{}, fmt.Errorf("brisk: backend %q has credentials: remove them, and set Authorization in ModifyRequest",
			text[strings.LastIndex(text, "@")+1:])
	}
	advice := "write it as http://host:port, with an IPv6 address in brackets"
	if strings.Contains(text, ",") {
		advice = "give each backend an entry of its own"
	} else if err == nil {
		advice = checkURL(u)
	}
	if advice != "" {
		return address{}, fmt.Errorf("brisk: backend %q: %s", text, advice)
	}
	if u.Hostname() == "" {
		u.Host = net.JoinHostPort("localhost", u.Port())
	}
	return address{scheme: u.Scheme, host: strings.TrimSuffix(u.Host, ":")}, nil
}

// checkURL says what to do about u, or nothing if it is fine.
func checkURL(u *url.URL) string {
	port, err := strconv.ParseUint(cmp.Or(u.Port(), "80"), 10, 16)
	switch {
	case u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "h2c":
		return "start it with http://, https://, h2c://, unix: or h2c://unix:; upgrades such as WebSocket pass through each"
	case u.Hostname() == "" && u.Port() == "", !http1.ValidHost([]byte(u.Host)):
		return "write it as http://host:port, with an IPv6 address in brackets"
	case err != nil || port == 0:
		return "give a port from 1 to 65535"
	case u.Path != "" && u.Path != "/" || u.RawQuery != "" || u.Fragment != "":
		return "leave out what follows the host: a request keeps its own path and query, unless ModifyRequest changes them"
	}
	return ""
}

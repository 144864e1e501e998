package proxy

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

const (
	defaultTimeout        = time.Minute
	defaultHealthInterval = 5 * time.Second
	defaultMaxConns       = 10_000
)

// Config describes a Proxy. Only Backends is needed.
type Config struct {
	// Backends are the servers that take requests in turn, each as http://host:port, https://host:port
	// (HTTP/2 if the backend offers it) or h2c://host:port (HTTP/2 without TLS).
	// Without a scheme it is http, and without a host it is localhost.
	Backends []string

	// UseBackendHost sends the backend's own name as Host, in place of the one that the peer asked for.
	UseBackendHost bool

	// TrustedProxies are the peers whose X-Forwarded-*, Forwarded and X-Real-IP fields are passed on.
	// Those of any other peer are dropped.
	TrustedProxies []netip.Prefix

	// Via, if set, is the name under which the proxy adds itself to the Via field of requests and responses,
	// such as "edge" or "proxy.example.com:8080".
	Via string

	// Timeout is how long a backend may take to start its answer before the peer gets a 504. It starts
	// anew whenever the backend takes more of a streamed upload. Zero means a minute; negative, no limit.
	Timeout time.Duration

	// MaxConns is the most connections to each backend. When all are busy the peer gets a 503. Zero means 10,000.
	MaxConns int

	// HealthPath, if set, is fetched from each backend every HealthInterval. A backend that does not
	// answer with 2xx or 3xx within that time gets no requests until it does.
	HealthPath string

	// HealthInterval is the time between health checks, and how long a backend that fails requests
	// is left out. Zero means 5 s.
	HealthInterval time.Duration

	// TLSConfig is for https backends. Nil verifies them against the system's roots.
	TLSConfig *tls.Config

	// Dial, if set, makes the connections, as to a Unix socket. It is given the backend's host:port.
	Dial brisk.DialFunc

	// ModifyRequest may change req, which goes to the backend, once hop-by-hop fields are removed and
	// X-Forwarded-* are set. It is called once, however many backends are tried, and must not keep req.
	ModifyRequest func(ctx *brisk.RequestCtx, req *brisk.Request)

	// ModifyResponse may change ctx.Response, which is the backend's without its hop-by-hop fields.
	// The body may be a stream. An error makes the answer a 502.
	ModifyResponse func(ctx *brisk.RequestCtx) error

	// ErrorHandler may replace the plain answer, already in ctx.Response, to a request that the proxy
	// could not pass on. It is not called if the peer has left.
	ErrorHandler func(ctx *brisk.RequestCtx, err error)

	// Logger is told why a request failed, and when a backend goes down or comes back.
	// Nil means the Server's log for the first, and standard error for the second.
	Logger brisk.Logger
}

// complete checks a copy of the user's Config, and fills in its defaults.
func (c *Config) complete() error {
	switch {
	case len(c.Backends) == 0:
		return errors.New(`brisk: the proxy has no backend: give it at least one, such as "http://localhost:8080"`)
	case c.HealthPath != "" && (c.HealthPath[0] != '/' || !http1.IsOneWord([]byte(c.HealthPath))):
		return fmt.Errorf(`brisk: health path %q: give a path with no spaces, such as "/healthz"`, c.HealthPath)
	case c.Via != "" && !isViaName(c.Via):
		return fmt.Errorf(`brisk: the proxy's Via is %q: give a name with no version or spaces, such as "edge"`, c.Via)
	case c.HealthInterval < 0:
		return errors.New("brisk: the proxy's HealthInterval is negative: leave it zero for the default")
	case c.MaxConns < 0:
		return errors.New("brisk: the proxy's MaxConns is negative: leave it zero for the default")
	}
	for i, prefix := range c.TrustedProxies {
		if !prefix.IsValid() || prefix.Addr().Is4In6() {
			return fmt.Errorf("brisk: TrustedProxies[%d] can match no peer: give a network such as 10.0.0.0/8", i)
		}
	}
	c.TrustedProxies = slices.Clone(c.TrustedProxies)
	c.Timeout = cmp.Or(c.Timeout, defaultTimeout)
	c.HealthInterval = cmp.Or(c.HealthInterval, defaultHealthInterval)
	c.MaxConns = cmp.Or(c.MaxConns, defaultMaxConns)
	return nil
}

// isViaName reports whether name is a token with an optional port (RFC 9110, 7.6.3).
func isViaName(name string) bool {
	host, port, _ := strings.Cut(name, ":")
	return fields.IsToken(host) && strings.Trim(port, "0123456789") == ""
}

// parseBackend returns a URL that has a known scheme, a host, and nothing else.
func parseBackend(text string) (*url.URL, error) {
	full := strings.TrimSpace(text)
	if _, err := strconv.ParseUint(strings.TrimSuffix(full, "/"), 10, 64); err == nil {
		full = ":" + full
	}
	if !strings.Contains(full, "://") {
		full = "http://" + full
	}
	u, err := url.Parse(full)
	if err != nil && strings.Contains(text, "@") || err == nil && u.User != nil {
		// The error goes to a log, so it leaves out the password.
		return nil, fmt.Errorf("brisk: backend %q has credentials: remove them, and set Authorization in ModifyRequest",
			text[strings.LastIndex(text, "@")+1:])
	}
	advice := "write it as http://host:port, with an IPv6 address in brackets"
	if strings.Contains(text, ",") {
		advice = "give each backend an entry of its own"
	} else if err == nil {
		advice = checkBackend(u)
	}
	if advice != "" {
		return nil, fmt.Errorf("brisk: backend %q: %s", text, advice)
	}
	if u.Hostname() == "" {
		u.Host = net.JoinHostPort("localhost", u.Port())
	}
	return &url.URL{Scheme: u.Scheme, Host: strings.TrimSuffix(u.Host, ":")}, nil
}

// checkBackend says what to do about u, or nothing if it is fine.
func checkBackend(u *url.URL) string {
	port, err := strconv.ParseUint(cmp.Or(u.Port(), "80"), 10, 16)
	switch {
	case u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "h2c":
		return "start it with http://, https:// or h2c://; upgrades such as WebSocket pass through each"
	case u.Hostname() == "" && u.Port() == "", !http1.ValidHost([]byte(u.Host)):
		return "write it as http://host:port, with an IPv6 address in brackets"
	case err != nil || port == 0:
		return "give a port from 1 to 65535"
	case u.Path != "" && u.Path != "/" || u.RawQuery != "" || u.Fragment != "":
		return "leave out what follows the host: a request keeps its own path and query, unless ModifyRequest changes them"
	}
	return ""
}

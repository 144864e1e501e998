package proxy

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/balance"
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
	// Backends are the servers that take the requests, each as http://host:port, https://host:port
	// (HTTP/2 if the backend offers it) or h2c://host:port (HTTP/2 without TLS).
	// Without a scheme it is http, and without a host it is localhost.
	// A Unix socket is unix:/path, or h2c://unix:/path; its name as a Host is localhost.
	Backends []string

	// Weights, if set, has a number from 1 to 1000 for each backend. One of weight 2 gets twice the share of one of weight 1.
	Weights []int

	// Balance says how a request's backend is chosen.
	Balance Balance

	// HashKey, for a Balance of Hash, returns a request's key, such as a cookie. Nil means the IP of ctx.RemoteAddr,
	// which behind another proxy needs middleware.ClientAddr. Requests whose key is empty go to the backends in turn.
	HashKey func(ctx *brisk.RequestCtx) []byte

	// UseBackendHost sends the backend's own name as Host, in place of the one that the peer asked for.
	UseBackendHost bool

	// TrustedProxies are the peers whose X-Forwarded-*, Forwarded and X-Real-IP fields are passed on.
	// Those of any other peer are dropped.
	TrustedProxies []netip.Prefix

	// Via, if set, is the name under which the proxy adds itself to the Via field of requests and responses,
	// such as "edge" or "proxy.example.com:8080".
	Via string

	// Timeout is how long a backend may take to start its answer. Then a GET, HEAD, OPTIONS or TRACE goes to one other
	// backend, which has as long again; otherwise the peer gets a 504. It starts anew whenever the backend takes
	// more of a streamed upload. Zero means a minute; negative, no limit.
	Timeout time.Duration

	// StallTimeout is how long a backend may pause in a response's body before that is cut short. Time spent waiting for
	// the peer to read or to upload does not count. Tunnels and streams of messages have no limit: text/event-stream,
	// application/grpc and its variants, application/connect+*, application/x-ndjson and multipart/x-mixed-replace.
	// Zero or negative means no limit.
	StallTimeout time.Duration

	// MaxConns is the most connections to each backend. When all are busy the peer gets a 503. Zero means 10,000.
	MaxConns int

	// HealthPath, if set, is fetched from each backend every HealthInterval. A backend that does not
	// answer with 2xx or 3xx within that time gets no requests until it does.
	HealthPath string

	// GRPCHealth checks each backend with grpc.health.v1 in place of HealthPath: it must answer SERVING.
	// The backends must be h2c or https.
	GRPCHealth bool

	// GRPCHealthService is the service that GRPCHealth asks about. Empty means the server as a whole.
	GRPCHealthService string

	// HealthInterval is the time between health checks, and how long a backend that fails requests
	// is left out before one request tries it again. Zero means 5 s.
	HealthInterval time.Duration

	// TLSConfig is for https backends. Nil verifies them against the system's roots.
	TLSConfig *tls.Config

	// Dial, if set, makes the connections to backends that are not Unix sockets. It is given their host:port.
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
	case c.GRPCHealth && c.HealthPath != "":
		return errors.New("brisk: the proxy has both a health path and gRPC health checks: choose one")
	case c.GRPCHealthService != "" && !c.GRPCHealth:
		return errors.New("brisk: the proxy has a GRPCHealthService and does not check it: set GRPCHealth too")
	case c.Via != "" && !isViaName(c.Via):
		return fmt.Errorf(`brisk: the proxy's Via is %q: give a name with no version or spaces, such as "edge"`, c.Via)
	case c.HealthInterval < 0:
		return errors.New("brisk: the proxy's HealthInterval is negative: leave it zero for the default")
	case c.MaxConns < 0:
		return errors.New("brisk: the proxy's MaxConns is negative: leave it zero for the default")
	}
	if err := c.checkBalance(); err != nil {
		return err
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

func (c *Config) checkBalance() error {
	switch {
	case c.Balance < RoundRobin || c.Balance > Hash:
		return fmt.Errorf("brisk: the proxy's Balance is %d: give RoundRobin, LeastConns or Hash", c.Balance)
	case c.HashKey != nil && c.Balance != Hash:
		return errors.New("brisk: the proxy has a HashKey and does not use it: set Balance to Hash")
	case len(c.Weights) > 0 && len(c.Weights) != len(c.Backends):
		return fmt.Errorf("brisk: the proxy has %d weights for %d backends: give one for each", len(c.Weights), len(c.Backends))
	}
	for _, weight := range c.Weights {
		if weight < 1 || weight > balance.MaxWeight {
			return fmt.Errorf("brisk: a backend's weight is %d: give a number from 1 to %d", weight, balance.MaxWeight)
		}
	}
	return nil
}

// isViaName reports whether name is a token with an optional port (RFC 9110, 7.6.3).
func isViaName(name string) bool {
	host, port, _ := strings.Cut(name, ":")
	return fields.IsToken(host) && strings.Trim(port, "0123456789") == ""
}

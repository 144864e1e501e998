package config

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cache"
	"github.com/brisk/brisk/cmd/brisk/internal/input"
	"github.com/brisk/brisk/cmd/brisk/internal/parse"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/proxy"
)

const (
	maxWeight           = 1000
	defaultStallTimeout = time.Minute
)

func readProxy(t table, r *Route) {
	backends := t.get("proxy")
	p := &Proxy{Backends: parsedList(backends, t.parseBackend), line: backends.line}
	r.Proxy, r.RequestHeaders = p, readHeaders(t.get("request_headers"), true, false)
	r.CacheBytes, _ = parsed(t.get("cache"), parseCacheSize)
	p.Timeout, _ = parsed(t.get("timeout"), parse.Duration)
	p.StallTimeout = max(defaultStallTimeout, p.Timeout)
	t.get("stall_timeout").set(p.SetStallTimeout)
	t.get("balance").set(p.SetBalance)
	t.get("health").set(p.SetHealth)

	weights := t.get("weights")
	for _, item := range weights.items() {
		p.Weights = append(p.Weights, item.number(1, maxWeight))
	}
	if n := len(backends.items()); p.Weights != nil && len(p.Weights) != n {
		weights.fail("weights has %d numbers for %d backends: give one for each, in the same order", len(p.Weights), n)
	}

	p.CA = readCA(t.get("ca"))
	if len(p.Backends) > 0 && !slices.ContainsFunc(p.Backends, func(b string) bool { return strings.HasPrefix(b, "https:") }) {
		t.get("ca").refuse("without TLS: start a backend with https://")
	}
}

// parseBackend returns the form that package proxy takes.
func (d *document) parseBackend(text string) (backend string, err error) {
	if prefix, path, isSocket := parse.Socket(text); isSocket {
		backend = strings.ToLower(prefix) + d.resolve(path)
	} else {
		u, err := parse.URL(text)
		if err != nil {
			return "", err
		}
		if !parse.NamesOnlyAHost(u) {
			return "", errors.New("give only a scheme, a host and a port: a request keeps its own path, less the route's with strip_prefix = true")
		}
		backend = u.Scheme + "://" + u.Host
	}
	return backend, tryProxy(proxy.Config{Backends: []string{backend}})
}

// tryProxy returns package proxy's objection to a config that has no health check, and so contacts nobody.
func tryProxy(config proxy.Config) error {
	p, err := proxy.New(config)
	if err != nil {
		return errors.New(errs.Text(err))
	}
	p.Close()
	return nil
}

func parseCacheSize(text string) (int, error) {
	size, err := parse.Size(text)
	if err != nil {
		return 0, err
	}
	c, err := cache.New(cache.Config{MaxBytes: int64(size)})
	if err != nil {
		return 0, errors.New("give a size of at least 64KB, such as 256MB")
	}
	c.Close()
	return size, nil
}

// SetBalance takes the value of the key balance.
func (p *Proxy) SetBalance(text string) error {
	way, name, hasName := strings.Cut(text, ":")
	ways := []string{"round_robin", "least_conns", "ip", "cookie", "header"}
	way, name = strings.ToLower(way), strings.TrimSpace(name)
	switch named := hasName && fields.IsToken(name); {
	case way == "round_robin" && !hasName:
	case way == "least_conns" && !hasName:
		p.Balance = proxy.LeastConns
	case way == "ip" && !hasName:
		p.Balance = proxy.Hash
	case way == "cookie" && named:
		p.Balance, p.HashCookie = proxy.Hash, name
	case way == "header" && named:
		p.Balance, p.HashHeader = proxy.Hash, name
	case !slices.Contains(ways, way) && closest(way, ways) != "":
		return fmt.Errorf("did you mean %s?", closest(way, ways))
	default:
		return errors.New(`use "round_robin" or "least_conns", or "ip", "cookie:NAME" or "header:NAME" to keep a client on one backend`)
	}
	return nil
}

// SetStallTimeout takes the value of the key stall_timeout.
func (p *Proxy) SetStallTimeout(text string) (err error) {
	if strings.EqualFold(text, "off") {
		p.StallTimeout = 0
	} else if p.StallTimeout, err = parse.Duration(text); err != nil {
		return fmt.Errorf(`%w, or "off" for no limit`, err)
	}
	return nil
}

// SetHealth takes the value of the key health. Backends must be set.
func (p *Proxy) SetHealth(text string) error {
	kind, service, _ := strings.Cut(text, ":")
	switch {
	case strings.EqualFold(kind, "grpc"):
		p.GRPCHealth, p.GRPCHealthService = true, service
		if slices.ContainsFunc(p.Backends, func(b string) bool { return !strings.HasPrefix(b, "h2c:") && !strings.HasPrefix(b, "https:") }) {
			return errors.New("gRPC needs HTTP/2: start each backend with h2c:// or https://")
		}
	case strings.HasPrefix(text, "/") && http1.IsOneWord([]byte(text)):
		p.HealthPath = text
	default:
		return errors.New(`give a path such as "/healthz", or "grpc" or "grpc:SERVICE"`)
	}
	return nil
}

// endEventsAtStop keeps an event stream, which may never end, from holding up a stop. The proxy then breaks
// it off, so that a client reconnects and cannot take it for complete.
func endEventsAtStop(ctx *brisk.RequestCtx) error {
	if msgstate.ResponseHeadOf(&ctx.Response.Header).IsEventStream() {
		exchange.Of(ctx).HeedShutdown()
	}
	return nil
}

// Fill sets the fields of c that p has, and those that all the command's proxies share.
func (p *Proxy) Fill(c *proxy.Config) {
	c.Backends, c.Weights, c.Balance = p.Backends, p.Weights, p.Balance
	c.ModifyResponse = endEventsAtStop
	c.Timeout, c.StallTimeout = p.Timeout, p.StallTimeout
	c.HealthPath, c.GRPCHealth, c.GRPCHealthService = p.HealthPath, p.GRPCHealth, p.GRPCHealthService
	if p.CA != nil {
		c.TLSConfig = &tls.Config{RootCAs: input.Pool(p.CA)}
	}
	switch {
	case p.HashCookie != "":
		c.HashKey = func(ctx *brisk.RequestCtx) []byte { return ctx.Request.Header.Cookie(p.HashCookie) }
	case p.HashHeader != "":
		c.HashKey = func(ctx *brisk.RequestCtx) []byte { return ctx.Request.Header.Peek(p.HashHeader) }
	}
}

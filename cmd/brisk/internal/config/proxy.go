package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/brisk/brisk/cache"
	"github.com/brisk/brisk/cmd/brisk/internal/parse"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/proxy"
)

const maxWeight = 1000

func readProxy(t table, r *Route) {
	backends := t.get("proxy")
	p := &Proxy{Backends: parsedList(backends, t.parseBackend), line: backends.line}
	r.Proxy, r.RequestHeaders = p, readHeaders(t.get("request_headers"), true)
	r.CacheBytes, _ = parsed(t.get("cache"), parseCacheSize)
	p.Timeout, _ = parsed(t.get("timeout"), parse.Duration)
	p.StallTimeout, _ = parsed(t.get("stall_timeout"), parse.Duration)
	parsed(t.get("balance"), p.setBalance)
	parsed(t.get("health"), p.setHealth)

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

var socketForm = regexp.MustCompile(`^(?i)(h2c://|http://)?unix:(?://)?(.*\D.*)$`)

// parseBackend returns the form that package proxy takes.
func (d *document) parseBackend(text string) (backend string, err error) {
	if parts := socketForm.FindStringSubmatch(text); parts != nil {
		backend = strings.ToLower(parts[1]) + "unix:" + d.resolve(parts[2])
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

func (p *Proxy) setBalance(text string) (*Proxy, error) {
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
		return nil, fmt.Errorf("did you mean %s?", closest(way, ways)) //nolint:staticcheck // it is a question
	default:
		return nil, errors.New(`use "round_robin" or "least_conns", or "ip", "cookie:NAME" or "header:NAME" to keep a client on one backend`)
	}
	return p, nil
}

func (p *Proxy) setHealth(text string) (*Proxy, error) {
	kind, service, _ := strings.Cut(text, ":")
	switch {
	case strings.EqualFold(kind, "grpc"):
		p.GRPCHealth, p.GRPCHealthService = true, service
		if slices.ContainsFunc(p.Backends, func(b string) bool { return !strings.HasPrefix(b, "h2c:") && !strings.HasPrefix(b, "https:") }) {
			return nil, errors.New("gRPC needs HTTP/2: start each backend with h2c:// or https://")
		}
	case text[0] == '/' && http1.IsOneWord([]byte(text)):
		p.HealthPath = text
	default:
		return nil, errors.New(`give a path such as "/healthz", or "grpc" or "grpc:SERVICE"`)
	}
	return p, nil
}

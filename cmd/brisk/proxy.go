package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cache"
	"github.com/brisk/brisk/cmd/brisk/internal/config"
	"github.com/brisk/brisk/cmd/brisk/internal/parse"
	"github.com/brisk/brisk/proxy"
)

type proxyCommand struct {
	host
	to, trusted []string
	health      string
	pool        config.Proxy
	trust       trustFlags
	config      proxy.Config
	cacheBytes  int
}

func (*proxyCommand) manual() manual {
	return manual{
		name: "proxy", arguments: "[flags] -to URL[,URL...]", summary: "pass requests on to backends",
		detail: "Passes each request on to the backends in turn, leaving out those that are down.\nUploads, event streams, WebSockets and gRPC pass through.",
		examples: []example{
			{"-to 3000", "from http://localhost:8080/ to an app on port 3000"},
			{"-addr :80 -to 10.0.0.1:3000,10.0.0.2:3000 -health /healthz", "balance two backends"},
			{"-acme example.com -to 3000", "put HTTPS in front of an app"},
			{"-to h2c://localhost:50051", "to a gRPC server"},
		},
	}
}

func (p *proxyCommand) define(f *flagSet) {
	f.list(&p.to, "to URL,...", "the backends: http://, https://, or h2c:// for HTTP/2\nwithout TLS; 3000 means http://localhost:3000;\nunix:PATH or h2c://unix:PATH is a Unix socket")
	p.defineAddress(f)
	f.value("balance HOW", "round_robin, least_conns, or to keep a client on one\nbackend ip, cookie:NAME or header:NAME", p.pool.SetBalance)
	f.text(&p.health, "health PATH", "check each backend at this path every 5s; grpc or\ngrpc:SERVICE checks by gRPC's health protocol")
	f.duration(&p.pool.Timeout, "timeout TIME", "how long a backend has to start its answer (default 1m)")
	f.value("stall-timeout TIME", "how long a backend may pause within its answer (default off)", p.pool.SetStallTimeout)
	f.size(&p.cacheBytes, "cache SIZE", "keep cacheable responses in this much memory, such as 256MB")
	f.text(&p.config.Via, "via NAME", "add this name to the Via field of what is forwarded")
	f.toggle(&p.config.UseBackendHost, "backend-host", "send the backend's name as Host, not the visitor's")
	f.list(&p.trusted, "trust NET,...", "keep X-Forwarded-* from these peers, such as 10.0.0.0/8")
	p.trust.define(f, "https backends")
	p.host.define(f)
}

func (p *proxyCommand) run(ctx context.Context, args []string, c console) error {
	switch {
	case len(args) > 0:
		return usagef("proxy takes no argument, and got %q: give backends as -to URL,URL with no spaces", args[0])
	case len(p.to) == 0:
		return usagef("proxy needs a backend, as in brisk proxy -to localhost:3000")
	}
	for _, step := range []func() error{p.check, p.chooseBackends, p.chooseHealth, p.chooseTrusted} {
		if err := step(); err != nil {
			return err
		}
	}
	c, done := c.forServing()
	defer done()
	p.pool.Fill(&p.config)
	p.config.Logger = newLogger(c.err)
	gateway, err := proxy.New(p.config)
	if err != nil {
		return usageError{err}
	}
	defer gateway.Close()
	server := &brisk.Server{Handler: gateway.Handle, StreamRequestBody: true}
	if p.cacheBytes > 0 {
		responses, err := cache.New(cache.Config{MaxBytes: int64(p.cacheBytes)})
		if err != nil {
			return usageError{err}
		}
		defer responses.Close()
		server.Handler = responses.Wrap(server.Handler)
	}
	server.Handler = withClientAddr(server.Handler, p.config.TrustedProxies)
	return p.serve(ctx, server, "Proxying to "+strings.Join(p.pool.Backends, ", "), c)
}

func (p *proxyCommand) chooseBackends() (err error) {
	for _, text := range p.to {
		if _, _, isSocket := parse.Socket(text); isSocket {
			p.pool.Backends = append(p.pool.Backends, text)
			continue
		}
		u, err := parse.URL(text)
		if err == nil && !parse.NamesOnlyAHost(u) {
			err = errors.New("give only a scheme, a host and a port: each request keeps its own path and credentials")
		}
		if err != nil {
			return usagef("-to %q: %w", parse.WithoutCredentials(text), err)
		}
		if p.listensAt(addressOf(u)) {
			return usagef("-to %s is where the proxy itself would listen: choose another port with -addr", text)
		}
		p.pool.Backends = append(p.pool.Backends, u.Scheme+"://"+u.Host)
	}
	usesTLS := slices.ContainsFunc(p.pool.Backends, func(b string) bool { return strings.HasPrefix(b, "https:") })
	p.config.TLSConfig, err = p.trust.config(usesTLS)
	return err
}

func (p *proxyCommand) chooseHealth() error {
	if p.health == "" {
		return nil
	}
	if err := p.pool.SetHealth(p.health); err != nil {
		return usagef("-health %q: %w", p.health, err)
	}
	return nil
}

func (p *proxyCommand) listensAt(backend address) bool {
	isLocal := func(a address) bool { return a.isWildcard() || a.host == "localhost" || a.host == "127.0.0.1" }
	return backend == p.address || backend.port == p.address.port && isLocal(backend) && isLocal(p.address)
}

func (p *proxyCommand) chooseTrusted() error {
	for _, text := range p.trusted {
		network, err := parse.Network(text)
		if err != nil {
			return usagef("-trust %q: %w", text, err)
		}
		p.config.TrustedProxies = append(p.config.TrustedProxies, network)
	}
	return nil
}

package test

import (
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/proxy"
)

func TestProxyBlamesNoBackendForABadHost(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.proxyTo(t, stdBackend(t, describeRequest))
		equal(t, "status", s.ask("GET / HTTP/1.1\r\nHost: [::1%25a%20b]\r\n\r\n").StatusCode, 400)
		equal(t, "log", s.log.String(), "")
	})
}

func TestProxyKeepsWhatMiddlewareSetAndTrustsByTheConnection(t *testing.T) {
	each(t, slices.Concat(overTCP, overHTTP2), func(t *testing.T, tr transport) {
		s := tr.gateway(t, &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
			ctx.Request.Header.Set("X-Tenant", "a")
			ctx.SetRemoteAddr(&net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)})
		}}, proxy.Config{Backends: []string{stdBackend(t, describeRequest)}, TrustedProxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}})
		s.ask(get("/", "Connection: X-Tenant", "X-Forwarded-For: 192.0.2.1", "X-Forwarded-Proto: https")).is(200,
			"/ example.test|X-Forwarded-For=192.0.2.1, 127.0.0.1|X-Forwarded-Host=example.test|X-Forwarded-Proto=https|X-Tenant=a")
	})
}

func TestProxyLogsNoSecretOfATarget(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		backend := cannedBackend(t, "")
		p, err := proxy.New(proxy.Config{Backends: []string{backend}})
		must(t, err)
		defer p.Close()
		target := "/page?token=secret"
		if !tr.http2 { // which has no absolute form
			target = "http://user:secret@example.test" + target
		}
		for _, s := range []*site{tr.proxyTo(t, backend), tr.handle(t, p.Handle)} {
			s.ask(get(target))
			s.log.await(t, `502 for GET "/page"`)
			equal(t, s.log.String(), strings.Contains(s.log.String(), "secret"), false)
		}
	})
}

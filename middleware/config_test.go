package middleware_test

import (
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/brisk/brisk"
	m "github.com/brisk/brisk/middleware"
)

func TestABadConfigIsExplainedAtConstruction(t *testing.T) {
	origin := func(o string) func() { return func() { m.CORS(m.CORSConfig{Origins: []string{o}}) } }
	proxy := func(p string) func() { return func() { m.ClientAddr(m.ClientAddrConfig{TrustedProxies: []string{p}}) } }
	sessions := func(c m.SessionsConfig) func() { return func() { m.Sessions(c) } }
	for want, constructions := range map[string][]func(){
		"every site":       {func() { m.CORS(m.CORSConfig{Origins: []string{"*"}, Credentials: true}) }},
		"list the fields":  {func() { m.CORS(m.CORSConfig{ExposeHeaders: []string{"*"}, Credentials: true}) }},
		"upper case":       {func() { m.CORS(m.CORSConfig{Methods: []string{"GET, PUT"}}) }, func() { m.CORS(m.CORSConfig{Methods: []string{"put"}}) }},
		"is not an origin": {origin("example.com"), origin("https://example.com/"), origin("null"), origin("https://u@a.test"), origin("https://é.test"), origin("")},
		"a star":           {origin("https://*"), origin("https://*.com"), origin("https://*example.com"), origin("https://a.*.example.com")},
		"not an address":   {proxy("localhost"), proxy("10.0.0.0/33"), proxy("")},
		"every client":     {proxy("0.0.0.0/0"), proxy("::/0")},
		"field name":       {func() { m.RequestID(m.RequestIDConfig{Header: "a b"}) }, func() { m.ClientAddr(m.ClientAddrConfig{Header: "a:"}) }},
		"one line":         {func() { m.SecurityHeaders(m.SecurityHeadersConfig{Fields: map[string]string{"A": "b\r\nC: d"}}) }},
		"set either":       {func() { m.BasicAuth(m.BasicAuthConfig{}) }, func() { m.BearerAuth(m.BearerAuthConfig{}) }},
		"a password":       {func() { m.BasicAuth(m.BasicAuthConfig{Users: map[string]string{"ada": ""}}) }},
		"token of its own": {
			func() { m.BearerAuth(m.BearerAuthConfig{Tokens: map[string]string{"ada": ""}}) },
			func() { m.BearerAuth(m.BearerAuthConfig{Tokens: map[string]string{"ada": "t", "bob": "t"}}) },
		},
		"Realm":          {func() { m.BasicAuth(m.BasicAuthConfig{Realm: `"`, Users: map[string]string{"a": "b"}}) }},
		"Limit is":       {func() { m.RateLimit(m.RateLimitConfig{}) }, func() { m.RateLimit(m.RateLimitConfig{Limit: 1, Window: 60}) }},
		"a second":       {sessions(m.SessionsConfig{Lifetime: 3600}), sessions(m.SessionsConfig{IdleTimeout: -1})},
		"browsers drop":  {sessions(m.SessionsConfig{Cookie: "__Host-a", Path: "/a"}), sessions(m.SessionsConfig{Insecure: true, SameSite: brisk.CookieSameSiteNoneMode})},
		"Domain is":      {sessions(m.SessionsConfig{Domain: "https://a.test"})},
		"TrustedProxies": {func() { m.ProxyListener(nil, m.ProxyListenerConfig{}) }},
		"two paths":      {func() { m.Health(m.HealthConfig{LivePath: "live"}) }, func() { m.Health(m.HealthConfig{LivePath: "/readyz"}) }},
		"Output": {
			func() { m.AccessLog(m.AccessLogConfig{Format: m.LogJSON}) },
			func() { m.AccessLog(m.AccessLogConfig{Output: io.Discard, Logger: slog.Default()}) },
		},
		"is unknown":   {func() { m.AccessLogFunc(m.AccessLogConfig{Output: io.Discard, Format: -1}) }},
		"MaxBytes":     {func() { m.NewMemoryStore(m.MemoryStoreConfig{MaxBytes: 100}) }},
		"did not pass": {func() { m.SessionOf(new(brisk.RequestCtx)) }},
	} {
		for i, construct := range constructions {
			if got := panicOf(construct); !strings.HasPrefix(got, "brisk: middleware.") || !strings.Contains(got, want) {
				t.Errorf("case %d of %q panics with %s", i, want, got)
			}
		}
	}
}

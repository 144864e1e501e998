package middleware_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
)

func sayAddr(ctx *brisk.RequestCtx) { fmt.Fprint(ctx, ctx.RemoteAddr()) }

func behindProxies(header string) brisk.RequestHandler {
	trusted := []string{"192.0.2.1", "10.0.0.0/8", "fd00::/8"}
	return middleware.ClientAddr(middleware.ClientAddrConfig{TrustedProxies: trusted, Header: header})(sayAddr)
}

func TestTheClientIsTheLastUntrustedHop(t *testing.T) {
	const xff, peer = "x-forwarded-for: ", "192.0.2.1:1000"
	for _, c := range []struct {
		header, want string
		fields       []string
	}{
		{"", peer, nil},
		{"", "203.0.113.7:0", []string{xff + "198.51.100.1, 203.0.113.7 ,, 10.0.0.2"}},
		{"", "203.0.113.7:0", []string{xff + "198.51.100.1", xff + "203.0.113.7", xff + "fd00::1"}},
		{"", "203.0.113.7:0", []string{"Peer: ::ffff:10.0.0.9", xff + "::ffff:203.0.113.7"}},
		{"", "[2001:db8::1]:81", []string{xff + "[2001:db8::1%eth0]:81"}},
		{"", "10.0.0.3:0", []string{xff + "10.0.0.3, 10.0.0.2"}},
		{"", "10.0.0.2:0", []string{xff + "203.0.113.7, unknown, 10.0.0.2"}},
		{"", "10.0.0.2:0", []string{xff + "203.0.113.7" + strings.Repeat(",10.0.0.2", 40)}},
		{"", "198.51.100.1:1000", []string{"Peer: 198.51.100.1", xff + "203.0.113.7"}},
		{"", peer, []string{"Forwarded: for=203.0.113.7", "X-Real-Ip: 203.0.113.7"}},
		{"X-Real-Ip", "203.0.113.7:0", []string{"X-Real-Ip: 203.0.113.7", xff + "198.51.100.1"}},
		{"Forwarded", "[2001:db8::1]:0", []string{`Forwarded: for=198.51.100.1, proto=https;For="[2001:db8::1]:_x", for=10.0.0.2;by=_a`}},
		{"Forwarded", "203.0.113.7:0", []string{`Forwarded: for="open, for=203.0.113.7`}},
		{"Forwarded", "203.0.113.7:0", []string{`Forwarded: for=203.0.113.7;host="a\",for=198.51.100.1;b=\\"`}},
		{"Forwarded", peer, []string{`Forwarded: for=203.0.113.7, for=_hidden`}},
	} {
		equal(t, fmt.Sprint(c.fields), string(call(t, behindProxies(c.header), "GET /", c.fields...).Body()), c.want)
	}
	call(t, middleware.ClientAddr(middleware.ClientAddrConfig{})(sayAddr), "GET /", xff+"203.0.113.7").says(peer)
}

func TestOnlyATrustedProxySetsTheScheme(t *testing.T) {
	for name, value := range map[string]string{"X-Forwarded-Proto": "http, HTTPS", "Forwarded": "proto=http, for=_a;proto=https"} {
		h := middleware.Wrap(func(ctx *brisk.RequestCtx) { ctx.Redirect("/next", 302) },
			middleware.ClientAddr(middleware.ClientAddrConfig{TrustedProxies: []string{"192.0.2.1"}, SchemeHeader: name}),
			middleware.SecurityHeaders(middleware.SecurityHeadersConfig{}))
		call(t, h, "GET /", name+": "+value).has("Location", "https://example.test/next").has("Strict-Transport-Security", "max-age=31536000")
		call(t, h, "GET /", name+": "+value, "Peer: 203.0.113.7").has("Location", "http://example.test/next")
	}
}

func FuzzForwardedAddresses(f *testing.F) {
	for _, seed := range []string{"198.51.100.1", `for="`, `for="[::1]:_a";by=\"`, `",;\`, "[", "10.0.0.1,10.0.0.1"} {
		f.Add(seed)
	}
	plain, standard := behindProxies(""), behindProxies("Forwarded")
	f.Fuzz(func(t *testing.T, own string) {
		call(t, plain, "GET /", "X-Forwarded-For: "+own).status(200)
		call(t, standard, "GET /", "Forwarded: "+own).status(200)

		// Whatever the client has written, the address is the one that the proxy adds.
		call(t, plain, "GET /", "X-Forwarded-For: "+own+", 203.0.113.7").says("203.0.113.7:0")
		host := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(own)
		call(t, standard, "GET /", "Forwarded: "+own+`, for=203.0.113.7;host="`+host+`"`).says("203.0.113.7:0")
	})
}

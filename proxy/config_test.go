package proxy

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/brisk/brisk"
)

var backendForms = map[string]string{
	"8080": "http://localhost:8080", ":8080/": "http://localhost:8080", " a.test:1 ": "http://a.test:1", "a.test": "http://a.test",
	"HTTPS://a.test/": "https://a.test", "h2c://[::1]:50051": "h2c://[::1]:50051", "https://:8443": "https://localhost:8443",
	"unix:/run/a.sock": "unix:/run/a.sock", " UNIX:///run/A,b ": "unix:/run/A,b", "http://unix:/a": "unix:/a", "unix:a.sock": "unix:a.sock",
	"h2c://unix:/a": "h2c://unix:/a", "h2c:unix:///a": "h2c://unix:/a", "unix:@abstract": "unix:@abstract", "unix:8080": "http://unix:8080",
}

func TestBackendsMayBeWrittenInManyWays(t *testing.T) {
	for text, want := range backendForms {
		if u, err := parseBackend(text); err != nil || u.String() != want {
			t.Errorf("%q: got %v, %v, want %s", text, u, err, want)
		}
	}
}

func TestBadBackendsSayWhatToDo(t *testing.T) {
	for text, advice := range map[string]string{
		"": "http://host:port", "http://": "http://host:port", "::1:80": "brackets", "a b": "http://host:port", "a:http": "http://host:port",
		"ws://a": "start it with", "a,b": "entry of its own", "a:1,b:2": "entry of its own",
		"a:0": "1 to 65535", "99999": "1 to 65535", "a/api": "ModifyRequest", "a?b": "ModifyRequest",
		"unix:": "unix:/path", "https://unix:/a": "unix:/path", "h2c+unix:///a": "h2c://unix:", "unix:/" + strings.Repeat("a", 200): "at most",
		"http://me:secret@a": "Authorization", "me:secret@a:x": "Authorization",
	} {
		_, err := New(Config{Backends: []string{"8080", text}})
		if err == nil || !strings.Contains(err.Error(), advice) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want advice on %q", text, err, advice)
		}
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	one := []string{"8080"}
	for advice, config := range map[string]Config{
		"no backend":           {},
		"/healthz":             {Backends: one, HealthPath: "healthz"},
		"HealthInterval":       {Backends: one, HealthInterval: -1},
		"no version":           {Backends: one, Via: "1.1 edge"},
		"one for each":         {Backends: one, Weights: []int{1, 2}},
		"weight is 0":          {Backends: one, Weights: []int{0}},
		"1 to 1000":            {Backends: one, Weights: []int{1001}},
		"LeastConns":           {Backends: one, Balance: 3},
		"Balance to Hash":      {Backends: one, HashKey: (*brisk.RequestCtx).Path},
		"choose one":           {Backends: []string{"h2c://a"}, GRPCHealth: true, HealthPath: "/"},
		"set GRPCHealth":       {Backends: []string{"h2c://a"}, GRPCHealthService: "a"},
		"h2c://localhost:8080": {Backends: one, GRPCHealth: true},
		"MaxConns":             {Backends: one, MaxConns: -1},
		"TrustedProxies[0]":    {Backends: one, TrustedProxies: make([]netip.Prefix, 1)},
	} {
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("got %v, want advice on %q", err, advice)
		}
	}
}

func FuzzParseBackend(f *testing.F) {
	for text := range backendForms {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if u, err := parseBackend(text); err == nil {
			if again, err := parseBackend(u.String()); err != nil || again != u {
				t.Fatalf("%q is %v, and that is %v, %v", text, u, again, err)
			}
		}
	})
}

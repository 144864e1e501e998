package main

import (
	"strings"
	"testing"

	"github.com/brisk/brisk/cmd/brisk/internal/parse"
)

// An empty result stands for an error.
var (
	addressForms = map[string]string{
		"3000": "localhost:3000", " 3000/ ": "localhost:3000", ":3000": ":3000", "0": "localhost:0",
		"localhost:3000": "localhost:3000", "LocalHost": "localhost:8080", "0.0.0.0": "0.0.0.0:8080",
		"http://localhost:3000/": "localhost:3000", "localhost:3000/": "localhost:3000",
		"[::1]:3000": "[::1]:3000", "::1": "[::1]:8080", "[::]": "[::]:8080",
		"65536": "", ":http": "", "a:1:2": "", "a b": "", "localhost:3000/x": "", "ftp://a": "", ":": "", "u@a": "",
	}
	urlForms = map[string]string{
		"3000": "http://localhost:3000", ":3000/": "http://localhost:3000/", "3000/a?b": "http://localhost:3000/a?b",
		"localhost:3000": "http://localhost:3000", "a.test/x//y%2F": "http://a.test/x//y%2F", "a.test:443": "https://a.test:443",
		"HTTPS://A.test/": "https://a.test/", "h2c://:1": "h2c://localhost:1", "::1": "http://[::1]",
		"a.test/?to=http://b.test": "http://a.test/?to=http://b.test",
		"":                         "", "/path": "", "http://": "", "ws://a": "", ":0": "", "a:99999": "", "http:/a": "",
	}
)

func TestAddressForms(t *testing.T) {
	for text, want := range addressForms {
		got := ""
		if a, _, err := parseAddress(text, address{"localhost", "8080"}); err == nil {
			got = a.String()
		}
		equal(t, text, got, want)
	}
}

func TestURLForms(t *testing.T) {
	for text, want := range urlForms {
		got := ""
		if u, err := parse.URL(text); err == nil {
			got = u.String()
		}
		equal(t, text, got, want)
	}
}

func TestTheDefaultAddressIsLocal(t *testing.T) {
	var h host
	must(t, h.check())
	equal(t, "address", h.address.String(), "localhost:8080")
}

func FuzzAddress(f *testing.F) {
	for text := range addressForms {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if a, _, err := parseAddress(text, address{"localhost", "8080"}); err == nil {
			again, _, err := parseAddress(a.String(), address{})
			must(t, err)
			equal(t, "parsed again", again, a)
		}
		if u, err := parse.URL(text); err == nil && (addressOf(u).host == "" || strings.Trim(addressOf(u).port, "0123456789") != "") {
			t.Errorf("%q gives %v", text, addressOf(u))
		}
	})
}

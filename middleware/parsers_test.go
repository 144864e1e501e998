package middleware

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"
)

func proxyV2(command, kind byte, body string) string {
	return string(binary.BigEndian.AppendUint16(append([]byte(proxyV2Start), command, kind), uint16(len(body)))) + body
}

// proxyHeaders maps each header to its addresses or its error.
var proxyHeaders = map[string]any{
	"PROXY TCP4 203.0.113.7 192.0.2.1 5000 443\r\n":                                     "{203.0.113.7:5000 192.0.2.1:443}",
	"PROXY TCP6 2001:db8::7 ::1 0 65535\r\n":                                            "{[2001:db8::7]:0 [::1]:65535}",
	"PROXY UNKNOWN anything\r\n":                                                        proxyHeader{},
	proxyV2(0x21, 0x11, "\xcb\x00\x71\x07\xc0\x00\x02\x01\x13\x88\x01\xbb\x04\x00\x00"): "{203.0.113.7:5000 192.0.2.1:443}",
	proxyV2(0x20, 0xff, "ignored"):                                                      proxyHeader{},
	proxyV2(0x21, 0x31, strings.Repeat("\x00", 216)):                                    proxyHeader{},
	"GET / HTTP/1.1\r\n":                                                                errNoProxyHeader,
	"PROXY \n":                                                                          errBadProxyHeader,
	"PROXY TCP4 203.0.113.7 192.0.2.1 5000 443\n":                                       errBadProxyHeader,
	"PROXY TCP4 203.0.113.7 192.0.2.1 65536 443\r\n":                                    errBadProxyHeader,
	"PROXY TCP4 203.0.113.7 192.0.2.1 05000 443\r\n":                                    errBadProxyHeader,
	"PROXY TCP4 203.0.113.7  192.0.2.1 5000 443\r\n":                                    errBadProxyHeader,
	"PROXY TCP4 ::1 ::1 1 1\r\n":                                                        errBadProxyHeader,
	"PROXY TCP6 203.0.113.7 ::1 1 1\r\n":                                                errBadProxyHeader,
	"PROXY UNKNOWN " + strings.Repeat("x", 92) + "\r\n":                                 errLongProxyHeader,
	proxyV2(0x11, 0x11, ""):                                                             errBadProxyHeader,
	proxyV2(0x21, 0x41, ""):                                                             errBadProxyHeader,
	proxyV2(0x21, 0x21, "too short for IPv6"):                                           errBadProxyHeader,
	proxyV2(0x21, 0x11, strings.Repeat("x", maxProxyV2)):                                errLongProxyHeader,
}

func TestProxyHeadersAreReadAsSpecified(t *testing.T) {
	for text, want := range proxyHeaders {
		h, size, err := parseProxyHeader([]byte(text + "GET"))
		got := fmt.Sprintf("{%v %v}", h.source, h.destination)
		if !(err == want || err == nil && size == len(text) && (h == want || got == want)) {
			t.Errorf("%.60q gives %s, %d, %v; want %v", text, got, size, err, want)
		}
	}
}

func TestRandomAddressesSurviveBothProxyVersions(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for i := range 500 {
		width, family, kind := 4, "TCP4", byte(0x11)
		if i%2 == 1 {
			width, family, kind = 16, "TCP6", 0x21
		}
		body := make([]byte, 2*width+4)
		_, _ = random.Read(body)
		from, _ := netip.AddrFromSlice(body[:width])
		to, _ := netip.AddrFromSlice(body[width : 2*width])
		fromPort, toPort := binary.BigEndian.Uint16(body[2*width:]), binary.BigEndian.Uint16(body[2*width+2:])
		want := proxyHeader{netip.AddrPortFrom(from, fromPort), netip.AddrPortFrom(to, toPort)}
		for _, text := range []string{fmt.Sprintf("PROXY %s %v %v %d %d\r\n", family, from, to, fromPort, toPort), proxyV2(0x21, kind, string(body))} {
			if got, _, err := parseProxyHeader([]byte(text)); got != want {
				t.Fatalf("%q gives %v, %v", text, got, err)
			}
		}
	}
}

func FuzzProxyHeader(f *testing.F) {
	for text := range proxyHeaders {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, in []byte) {
		h, size, err := parseProxyHeader(in)
		if size > min(len(in), maxProxyV2) || size == 0 && err == nil && len(in) >= maxProxyV2 || h.source.IsValid() != h.destination.IsValid() {
			t.Fatalf("got %v, %d, %v", h, size, err)
		}
		for cut := range size {
			if _, early, err := parseProxyHeader(in[:cut]); early != 0 || err != nil {
				t.Fatalf("the first %d bytes of a header of %d give %d, %v", cut, size, early, err)
			}
		}
	})
}

func FuzzCredentials(f *testing.F) {
	for _, seed := range []string{"Basic YTpi", "basic  YTo=", "Basic Og==", "Basic YQo6Yg==", "Bearer a.b", "Bearer a b", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if token, ok := parseBearer(value); ok && (token == "" || !strings.HasSuffix(value, " "+token) || strings.ContainsAny(token, " \t\r\n")) {
			t.Fatalf("the token is %q", token)
		}
		user, password, ok := parseBasic(value)
		r := http.Request{Header: http.Header{"Authorization": {strings.Join(strings.Fields(value), " ")}}}
		if wantUser, wantPassword, _ := r.BasicAuth(); ok && (user != wantUser || password != wantPassword || user == "") {
			t.Fatalf("got %q and %q; net/http has %q and %q", user, password, wantUser, wantPassword)
		}
	})
}

// The bytes of version 1, as docs/sessions.md has them. Stores hold such records, so this must never change.
const recordV1 = "\x01" + "\x00\x00\x00\x00\x00\x00\x03\xe8" + "\x00\x00\x00\x00\x00\x00\x07\xd0" + "\x04role\x05admin" + "\x04user\x03ada"

func TestTheStoredFormatIsPinnedToItsVersion(t *testing.T) {
	want := record{time.UnixMilli(1000), time.UnixMilli(2000), map[string]string{"user": "ada", "role": "admin"}}
	if data, err := want.encode(); string(data) != recordV1 {
		t.Errorf("encoded as %q, %v", data, err)
	}
	if got, err := decodeRecord([]byte(recordV1)); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("decoded as %v, %v", got, err)
	}
}

func TestRandomSessionsSurviveStorage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string { return strings.Repeat(string([]byte{byte(random.Uint32())}), random.IntN(300)) }
	for range 300 {
		want := record{values: map[string]string{}}
		for range random.IntN(8) {
			want.values[text()] = text()
		}
		data, _ := want.encode()
		if got, err := decodeRecord(data); err != nil || !maps.Equal(got.values, want.values) {
			t.Fatalf("%q came back as %q, %v", want.values, got.values, err)
		}
	}
}

func FuzzSessionRecord(f *testing.F) {
	for cut := range len(recordV1) + 1 {
		f.Add([]byte(recordV1[:cut]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := decodeRecord(data)
		if err != nil {
			return
		}
		again, _ := first.encode()
		if second, err := decodeRecord(again); err != nil || !maps.Equal(first.values, second.values) || !bytes.HasPrefix(again, data[:recordHeader]) {
			t.Fatalf("%v came back as %v, %v", first, second, err)
		}
	})
}

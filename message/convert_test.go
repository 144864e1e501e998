package message

import (
	"fmt"
	"html"
	"net"
	"net/netip"
	"testing"

	"github.com/brisk/brisk/internal/wire/fields"
)

func TestByteRangesAreResolved(t *testing.T) {
	for field, want := range map[string]string{
		"bytes=0-": "0-9", "bytes=2-4": "2-4", "bytes=1-99": "1-9", "bytes=-3": "7-9", "bytes=-20": "0-9",
		"bytes=-0": "", "bytes=10-": "", "bytes=5-2": "", "bytes=-": "", "bytes=1": "", "bytes=1-2,4-5": "", "lines=1-2": "",
	} {
		got := ""
		if start, end, err := ParseByteRange([]byte(field), 10); err == nil {
			got = fmt.Sprint(start, "-", end)
		}
		wantText(t, field, got, want)
	}
}

func TestHeaderParamsAreVisited(t *testing.T) {
	for field, want := range map[string]string{
		"a=b": "", "t; a=b;;\tc=\"d;\\\"e\" ;f=\"\"": `<a|b><c|d;\"e><f|>`, "t;a=b;c=;d=e": "<a|b>", `t;a="open`: "",
	} {
		wantText(t, field, showPairs(func(f func(_, _ []byte) bool) { VisitHeaderParams([]byte(field), f) }), want)
	}
}

func TestLocationsThatCannotBeFollowed(t *testing.T) {
	for location, want := range map[string]bool{
		"mailto:a@b": true, "com.example.app:/done": true, "ftp://h/": false, "HTTP:/a": false, "/a:b": false, ":a": false, "": false,
	} {
		if got := HasNonHTTPSchemeWithoutAuthority([]byte(location)); got != want {
			t.Errorf("%q gives %v", location, got)
		}
	}
}

func TestBadIPv4LeavesTheDestinationAlone(t *testing.T) {
	for _, text := range []string{"", "9.9.9", "9.9.9.9.9", "9.9.9.256", "9..9.9", "::1"} {
		if ip, err := ParseIPv4(net.IP{1, 2, 3, 4}, []byte(text)); err == nil || string(AppendIPv4(nil, ip)) != "1.2.3.4" {
			t.Errorf("%q gives %v, %v", text, ip, err)
		}
	}
}

func FuzzFieldValues(f *testing.F) {
	for _, s := range []string{"bytes=1-5", "bytes=-5", `t; a="b\"c"; d=e`, "10.0.0.255", `<a href="x">'&`} {
		f.Add(s, 10)
	}
	f.Fuzz(func(t *testing.T, s string, length int) {
		if start, end, err := ParseByteRange([]byte(s), length); err == nil && (start < 0 || start > end || end >= length) {
			t.Errorf("range %d-%d of %d bytes", start, end, length)
		}
		VisitHeaderParams([]byte(s), func(key, _ []byte) bool {
			if len(key) == 0 || !fields.Token.HasAll(key) {
				t.Errorf("parameter name %q", key)
			}
			return true
		})
		ip, err := ParseIPv4(nil, []byte(s))
		if want, wantErr := netip.ParseAddr(s); wantErr == nil && want.Is4() && (err != nil || ip.String() != s) {
			t.Errorf("address %v, %v", ip, err)
		}
		wantText(t, "HTML", AppendHTMLEscape(nil, s), html.EscapeString(s))
	})
}

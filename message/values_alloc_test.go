//go:build !race && !briskdebug

package message

import (
	"bytes"
	"io"
	"net"
	"testing"
)

func TestReusedValuesAllocateNothing(t *testing.T) {
	host, target, absolute := []byte("example.com"), []byte("/a/b?c=d+e&f=1"), []byte("ftp://u:p@[::1]:21/a%20b/../c?d#e")
	date, ip, byteRange := []byte("Sun, 06 Nov 1994 08:49:37 GMT"), []byte("10.0.0.1"), []byte("bytes=1-5")
	buf, address := make([]byte, 0, 256), make(net.IP, 4)
	var u, unchanged, copied URI
	for name, use := range map[string]func(){
		"request": func() {
			_ = u.Parse(host, target)
			u.QueryArgs().GetUintOrZero("f")
			u.Reset()
		},
		"redirect": func() {
			_ = u.Parse(nil, absolute)
			u.Update("../x?y=1")
			u.CopyTo(&copied)
			copied.FullURI()
		},
		"asking again": func() { unchanged.FullURI() },
		"args": func() {
			a := AcquireArgs()
			a.Parse("b=1&a=%20")
			a.SetUint("n", 12)
			a.Del("b")
			a.Sort(bytes.Compare)
			_, _ = a.WriteTo(io.Discard)
			ReleaseArgs(a)
		},
		"cookie": func() {
			c := AcquireCookie()
			_ = c.Parse("k=v; Expires=Sun, 06 Nov 1994 08:49:37 GMT; SameSite=Lax; HttpOnly")
			c.SetPath("/a/../b")
			c.Cookie()
			ReleaseCookie(c)
		},
		"conversions": func() {
			when, _ := ParseHTTPDate(date)
			address, _ = ParseIPv4(address, ip)
			start, _, _ := ParseByteRange(byteRange, 10)
			AppendHTMLEscape(AppendUint(AppendIPv4(AppendHTTPDate(buf, when), address), start), "<b>")
		},
	} {
		// One run of many uses, because an average would round a rare allocation down to none.
		if n := testing.AllocsPerRun(1, func() {
			for range 5000 {
				use()
			}
		}); n > poolRefills {
			t.Errorf("%s: %v allocations in 5000 uses", name, n)
		}
	}
}

// poolRefills allows for a collection that empties the pools during a run.
const poolRefills = 8

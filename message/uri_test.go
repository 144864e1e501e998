package message

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
	"testing"
)

func showURI(u *URI) string {
	return fmt.Sprintf("%s|%s|%s|%s|%s|%s|%s|%s", u.Scheme(), u.Username(), u.Password(), u.Host(),
		u.Path(), u.PathOriginal(), u.QueryString(), u.Hash())
}

func parsedURI(t *testing.T, host, uri string) *URI {
	t.Helper()
	u := new(URI)
	if err := u.Parse([]byte(host), []byte(uri)); err != nil {
		t.Fatalf("Parse(%q, %q): %v", host, uri, err)
	}
	return u
}

func wantText[T string | []byte](t *testing.T, what string, got T, want string) {
	t.Helper()
	if string(got) != want {
		t.Errorf("%s = %.200q, want %.200q", what, got, want)
	}
}

func TestURIIsTakenApart(t *testing.T) {
	var u URI // reused, so that nothing of one case may show in the next
	for _, c := range []struct{ host, uri, parts, full string }{
		{"", "HTTPS://U%41:p@B:80?a#b?c", "https|UA|p|b:80|/||a|b?c", "https://b:80/?a#b?c"},
		{"h", "/a/b?c=d", "http|||h|/a/b|/a/b|c=d|", "http://h/a/b?c=d"},
		{"h", "/a?", "http|||h|/a|/a||", "http://h/a?"},
		{"h", "/", "http|||h|/|/||", "http://h/"},
		{"g", "/x?u=http://e/", "http|||g|/x|/x|u=http://e/|", "http://g/x?u=http://e/"},
		{"H", "//a/x", "http|||h|/a/x|//a/x||", "http://h/a/x"},
		{"", "//a/x", "http|||a|/x|/x||", "http://a/x"},
		{"h", "ftp://other", "ftp|||other|/|/||", "ftp://other/"},
		{"h", "/a%20b/./c/%2e%2e/d+e", "http|||h|/a b/d+e|/a%20b/./c/%2e%2e/d+e||", "http://h/a%20b/d+e"},
		{"h", "/../..%2fetc", "http|||h|/etc|/../..%2fetc||", "http://h/etc"},
		{"[FE80::1%25en0]:1", "*", "http|||[fe80::1%en0]:1|/*|*||", "http://[fe80::1%en0]:1/%2A"},
		{"", "", "http||||/|||", "http:///"},
	} {
		if err := u.Parse([]byte(c.host), []byte(c.uri)); err != nil {
			t.Fatalf("%q: %v", c.uri, err)
		}
		wantText(t, c.uri, showURI(&u), c.parts)
		var copied URI
		u.CopyTo(&copied)
		wantText(t, c.uri+" written", copied.String(), c.full)
	}
}

func TestMalformedURIIsRefused(t *testing.T) {
	for uri, want := range map[string]error{
		"/a\r\nb": ErrorInvalidURI, "/a?long-enough\x7f": ErrorInvalidURI, "/a#\x00": ErrorInvalidURI, "//a b@h/": ErrorInvalidURI,
		"//%41/": EscapeError("%41"), "//a b/": InvalidHostError(" "),
		"1x://a/": nil, "//a:b/": nil, "//a:1:2/": nil, "//[::1/": nil, "//[1.2.3.4]/": nil, "//a]/": nil,
	} {
		err := new(URI).Parse(nil, []byte(uri))
		if err == nil || want != nil && !errors.Is(err, want) || !strings.HasPrefix(err.Error(), "brisk: ") {
			t.Errorf("%q gives %v, want an error (%v)", uri, err, want)
		}
	}
}

func TestURIOverTLSIsHTTPS(t *testing.T) {
	var u URI
	for _, target := range []string{"/a", "/./a", "http://h/a"} {
		for _, want := range []string{"https", "http"} {
			if err := u.parse([]byte("h"), []byte(target), want == "https"); err != nil {
				t.Fatal(err)
			}
			wantText(t, target, u.Scheme(), want)
		}
	}
}

func TestURIUpdateResolvesReferences(t *testing.T) {
	for reference, want := range map[string]string{
		"": "https://h/a%3F/b?q#f", "x": "https://h/a%3F/x", "../x?y": "https://h/x?y", "/x": "https://h/x",
		"?z": "https://h/a%3F/b?z#f", "#z": "https://h/a%3F/b?q#z", "//e/x": "https://e/x", "http://e": "http://e/",
		"/x?u=http://e/": "https://h/x?u=http://e/", "https:x": "https://h/a%3F/x", "?a\r\nb": "https://h/a%3F/b?q#f",
	} {
		u := parsedURI(t, "", "https://h/a%3f/b?q#f")
		u.Update(reference)
		wantText(t, reference, u.String(), want)
	}
}

func TestURIWritesItsQueryArgs(t *testing.T) {
	u := parsedURI(t, "h", "/p?a=%31&b=2")
	wantText(t, "untouched", u.RequestURI(), "/p?a=%31&b=2")
	u.QueryArgs().Set("b", "x y")
	wantText(t, "changed", u.RequestURI(), "/p?a=1&b=x+y")
	u.SetQueryString("c=3")
	wantText(t, "replaced", u.QueryArgs().String(), "c=3")
}

func TestURINeverWritesControlCharacters(t *testing.T) {
	var u URI
	for _, set := range []func(string){u.SetScheme, u.SetHost, u.SetPath, u.SetQueryString, u.SetHash} {
		set("a\r\n\x00")
	}
	wantText(t, "normalised", u.String(), "a%0D%0A%00://a%0D%0A%00/a%0D%0A%00?a%0D%0A%00#a%0D%0A%00")
	u.DisablePathNormalizing = true
	wantText(t, "as given", u.RequestURI(), "a%0D%0A%00?a%0D%0A%00")
}

func TestURIBytesOutliveChanges(t *testing.T) {
	u := parsedURI(t, "host", "/path?query")
	held := [][]byte{u.Scheme(), u.Host(), u.Path(), u.QueryString(), u.RequestURI(), u.FullURI()}
	for range 1000 {
		u.SetHost("other")
		u.SetPath("/elsewhere")
		u.SetQueryString("changed")
		wantText(t, "FullURI", u.FullURI(), "http://other/elsewhere?changed")
	}
	wantText(t, "held", bytes.Join(held, []byte(" ")), "http host /path query /path?query http://host/path?query")
	for _, b := range held {
		if cap(b) != len(b) {
			t.Errorf("%q has spare capacity", b)
		}
	}
}

func TestURIParsesItsOwnBytes(t *testing.T) {
	for want, arguments := range map[string]func(*URI) (host, uri []byte){
		"http://h/p?a-longer-host": func(u *URI) (_, _ []byte) { return nil, u.FullURI() },
		"http://a-longer-host/p":   func(u *URI) (_, _ []byte) { return u.QueryString(), u.Path() },
		"http://p/h":               func(u *URI) (_, _ []byte) { return u.LastPathSegment(), u.Host() },
		"http://h/next": func(u *URI) (_, _ []byte) {
			u.QueryArgs().Set("to", "/next")
			return u.Host(), u.QueryArgs().Peek("to")
		},
	} {
		u := parsedURI(t, "h", "/p?a-longer-host")
		if err := u.Parse(arguments(u)); err != nil {
			t.Fatal(err)
		}
		u.CopyTo(u)
		wantText(t, "result", u.String(), want)
	}
}

// With quadratic work, these inputs would outlast the test's time limit.
func TestHugeValuesAreParsed(t *testing.T) {
	const n = 300000
	u := parsedURI(t, "h", "/"+strings.Repeat("a", n)+strings.Repeat("/b", n)+strings.Repeat("//./..", n+1)+"/end?"+strings.Repeat("k=v&", n))
	wantText(t, "Path", u.Path(), "/end")
	if got := u.QueryArgs().Len(); got != n {
		t.Errorf("%d arguments, want %d", got, n)
	}
	u.QueryArgs().Set("k", "one")
	wantText(t, "RequestURI", u.RequestURI(), "/end?k=one")
	if u.Reset(); cap(u.args.list) > maxKeptArgs || cap(u.line) > maxOrdinary {
		t.Errorf("Reset kept room for %d arguments and %d bytes", cap(u.args.list), cap(u.line))
	}
}

// checkTarget compares Parse, fast paths and all, with a plain reading of an origin-form target.
func checkTarget(t *testing.T, u *URI, target string) {
	t.Helper()
	err := u.Parse([]byte("h"), []byte(target))
	if bad := strings.ContainsFunc(target, func(r rune) bool { return r < ' ' || r == 0x7f }); bad || err != nil {
		if bad != (err != nil) {
			t.Fatalf("%q gives %v", target, err)
		}
		return
	}
	rest, hash, _ := strings.Cut(target, "#")
	original, query, _ := strings.Cut(rest, "?")
	decoded := string(AppendUnquotedArg(nil, []byte(strings.ReplaceAll(original, "+", "%2B"))))
	if backslashSeparates {
		decoded = strings.ReplaceAll(decoded, `\`, "/")
	}
	want := path.Clean(decoded)
	if last := decoded[strings.LastIndexByte(decoded, '/')+1:]; want != "/" && (last == "" || last == "." || last == "..") {
		want += "/"
	}
	wantText(t, target, showURI(u), "http|||h|"+want+"|"+original+"|"+query+"|"+hash)
}

func TestEveryByteAtEveryPlaceOfATarget(t *testing.T) {
	var u URI
	for _, base := range []string{"/ab/c", "/abcdef/ghijklm/nop/q", "/p?abcdefghijklmnopq"} {
		for i := 1; i < len(base); i++ {
			for c := range 256 {
				checkTarget(t, &u, base[:i]+string([]byte{byte(c)})+base[i+1:])
			}
		}
	}
}

func TestRandomTargetsAreNormalised(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"/", "/", "a", "bcd", "efghijk", ".", "..", "%2e", "%2F", "?", "#", "é"}
	var u URI
	for range 20000 {
		target := "/"
		for range r.IntN(10) {
			target += pieces[r.IntN(len(pieces))]
		}
		checkTarget(t, &u, target)
	}
}

func FuzzURI(f *testing.F) {
	f.Add("h", "a/../b%2f..?c=d#e")
	f.Add("u:p@[::1%25x]:80", "https://e//x")
	f.Fuzz(func(t *testing.T, host, uri string) {
		var u URI
		checkTarget(t, &u, "/"+uri)
		if u.Parse([]byte(host), []byte(uri)) != nil || u.UpdateBytesErr([]byte(host)) != nil {
			return
		}
		if p := string(u.Path()); p[0] != '/' || strings.Contains(p+"/", "/../") || hasControl(u.FullURI()) {
			t.Errorf("path %q of %q", p, u.FullURI())
		}
	})
}

func BenchmarkURIParse(b *testing.B) {
	for _, c := range []struct{ name, target string }{
		{"root", "/"},
		{"path", "/api/v1/users/12345/profile"},
		{"query", "/search/results.html?q=event+loops&page=2&sort=newest"},
		{"escaped", "/a%20b/../c//d?x=1"},
	} {
		b.Run(c.name, func(b *testing.B) {
			var u URI
			host, target := []byte("api.example.com"), []byte(c.target)
			for b.Loop() {
				_ = u.Parse(host, target)
				u.Path()
				u.Reset()
			}
		})
	}
}

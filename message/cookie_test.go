package message

import (
	"errors"
	"strings"
	"testing"
)

func TestCookieIsParsedAndWritten(t *testing.T) {
	var c, copied Cookie
	for _, x := range [][2]string{
		{`k=v;MAX-AGE=5;domain="d";path=a/../b;Secure;httponly;samesite=lax;partitioned`, "k=v; max-age=5; domain=d; path=a/../b; HttpOnly; secure; SameSite=Lax; Partitioned"},
		{` k = "v" ;`, "k=v"},
		{"value", "value"},
		{"k=a=b; max-age=-4", "k=a=b; max-age=0"},
		{"k=v; expires=Tue, 10-Nov-2009 23:00:00 GMT; samesite", "k=v; expires=Tue, 10 Nov 2009 23:00:00 GMT; SameSite"},
		{"k=v; expires=soon; max-age=x; path=/é; samesite=odd; other=1; secure", "k=v; secure"},
		{"k=a\r\nX: b", "k=a  X: b"},
	} {
		if err := c.Parse(x[0]); err != nil {
			t.Fatalf("%q: %v", x[0], err)
		}
		copied.CopyTo(&c)
		c.Reset()
		wantText(t, x[0], copied.String(), x[1])
	}
}

func TestMalformedCookieIsRefused(t *testing.T) {
	for text, want := range map[string]error{"": ErrNoCookies, `k="v`: ErrInvalidCookieValue, `k=a\b`: ErrInvalidCookieValue} {
		var c Cookie
		c.SetKey("old")
		if err := c.Parse(text); !errors.Is(err, want) || c.String() != "" {
			t.Errorf("%q gives %v and leaves %q, want %v", text, err, c.String(), want)
		}
	}
}

func TestCookieTextCannotAddAnAttribute(t *testing.T) {
	var c Cookie
	for _, set := range []func(string){c.SetKey, c.SetValue, c.SetDomain} {
		set("a;b\r\n\x00c")
	}
	c.SetPath("/a%3bsecure%0d%0a%00;c")
	wantText(t, "cookie", c.String(), "a b   c=a b   c; domain=a b   c; path=/a secure    c")
}

func TestCookieAttributesThatNeedSecureSetIt(t *testing.T) {
	var none, partitioned Cookie
	none.SetSameSite(CookieSameSiteNoneMode)
	wantText(t, "SameSite", none.String(), "; secure; SameSite=None")
	partitioned.SetPartitioned(true)
	wantText(t, "Partitioned", partitioned.String(), "; path=/; secure; Partitioned")
}

func TestCookieTakesItsOwnBytes(t *testing.T) {
	var c Cookie
	c.SetValue("k=v")
	c.SetKeyBytes(c.Value()[:1])
	c.SetPathBytes(c.Key())
	c.CopyTo(&c)
	if err := c.ParseBytes(c.Cookie()); err != nil {
		t.Fatal(err)
	}
	wantText(t, "cookie", c.String(), "k=k=v; path=/k")
}

func TestRequestCookiesAreSplit(t *testing.T) {
	field := []byte(`a=b; c; e=; ;f="g"; h=i"j; k = l ;=;m=n=o`)
	wantText(t, "pairs", showPairs(requestCookies(field)), "<a|b><|c><e|><f|g><k|l><m|n=o>")
	wantText(t, "name", setCookieName([]byte(" a =b; path=/")), "a")
	wantText(t, "no name", setCookieName([]byte("a; path=/")), "")
}

func FuzzCookie(f *testing.F) {
	f.Add("k=\"v\"; max-age=1; expires=Tue, 10 Nov 2009 23:00:00 GMT; path=/\r\n; domain=\x00; SameSite=None")
	f.Fuzz(func(t *testing.T, text string) {
		var parsed, set Cookie
		_ = parsed.Parse(text) // after an error it is empty
		set.SetKey(text)
		set.SetValue(text)
		set.SetPath(text)
		if strings.ContainsAny(parsed.String()+set.String(), "\r\n\x00") || strings.Count(set.String(), ";") != 1 {
			t.Errorf("parsed %q, set %q", &parsed, &set)
		}
		for name, value := range requestCookies([]byte(text)) {
			if strings.Contains(string(name)+string(value), ";") || cap(value) != len(value) {
				t.Errorf("request cookie %q=%q", name, value)
			}
		}
	})
}

package message

import (
	"bufio"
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
	var h RequestHeader
	h.Set(HeaderCookie, `a=b; c; e=; ;f="g"; h=i"j; k = l ;=;m=n=o`)
	wantText(t, "pairs", showPairs(h.Cookies()), "<a|b><|c><e|><f|g><k|l><m|n=o>")
	wantText(t, "name", setCookieName([]byte(" a =b; path=/")), "a")
	wantText(t, "no name", setCookieName([]byte("a; path=/")), "")
}

func TestChangingARequestCookieLeavesTheOthersAsTheyCame(t *testing.T) {
	const field = `j={"a":1}; py="a\054b";q="x y"; ok=1;`
	for want, change := range map[string]func(*RequestHeader){
		field:                                  func(h *RequestHeader) { h.Cookie("q") },
		`j={"a":1}; py="a\054b";q="x y"; ok=2`: func(h *RequestHeader) { h.SetCookie("ok", "2") },
		`j={"a":1}; py="a\054b";q="x y"; ok=1; n=2`: func(h *RequestHeader) { h.SetCookie("n", "2") },
		`py="a\054b";q="x y"; ok=1; j=2`:            func(h *RequestHeader) { h.SetCookie("j", "2") },
		`j={"a":1};q="x y"; ok=1`:                   func(h *RequestHeader) { h.DelCookie("py") },
	} {
		var h, copied RequestHeader
		if err := h.Read(bufio.NewReader(strings.NewReader("GET / HTTP/1.1\r\nHost: h\r\nCookie: " + field + "\r\n\r\n"))); err != nil {
			t.Fatal(err)
		}
		change(&h)
		h.CopyTo(&copied)
		h.Reset()
		wantText(t, "head", copied.String(), "GET / HTTP/1.1\r\nHost: h\r\nCookie: "+want+"\r\n\r\n")
	}
}

func TestSetCookieReplacesOnlyTheSameCookie(t *testing.T) {
	var h ResponseHeader
	for _, text := range []string{
		"lang=1; Path=/shop", "lang=2; Path=/blog", "lang=3; Path=/shop; Secure", "lang=4; Path=/shop; Partitioned",
		"lang=5; Path=/shop; Domain=A.test", "lang=6; Path=/shop; Domain=.a.test", "lang=7", "lang=8",
		"id=1", "id=1; Domain=a.test", "id=1; Domain=b.test",
	} {
		var c Cookie
		if err := c.Parse(text); err != nil {
			t.Fatal(err)
		}
		h.SetCookie(&c)
	}
	wantText(t, "cookies", showPairs(h.Cookies()), "<lang|lang=3; path=/shop; secure><lang|lang=2; path=/blog>"+
		"<lang|lang=4; path=/shop; Partitioned><lang|lang=6; domain=.a.test; path=/shop><lang|lang=8>"+
		"<id|id=1; domain=a.test><id|id=1; domain=b.test>")
}

func TestALoopCanRewriteEachCookieByItsName(t *testing.T) {
	var h ResponseHeader
	h.Add(HeaderSetCookie, "a=1; path=/shop")
	h.Add(HeaderSetCookie, "a=2; path=/blog")
	for name := range h.Cookies() {
		var c Cookie
		c.SetKeyBytes(name)
		h.Cookie(&c)
		c.SetValue("sealed-" + string(c.Value()))
		h.SetCookie(&c)
	}
	wantText(t, "cookies", showPairs(h.Cookies()), "<a|a=sealed-1; path=/shop><a|a=sealed-2; path=/blog>")
	wantText(t, "after the loop", h.PeekCookie("a"), "a=sealed-1; path=/shop")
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
		var h RequestHeader
		h.Set(HeaderCookie, text)
		if !strings.ContainsAny(text, "\r\n\x00") {
			wantText(t, "field", h.Peek(HeaderCookie), strings.Trim(text, " \t"))
		}
		for name, value := range h.Cookies() {
			if strings.Contains(string(name)+string(value), ";") || cap(value) != len(value) {
				t.Errorf("request cookie %q=%q", name, value)
			}
		}
	})
}

package fields

import "testing"

func TestCaseIsIgnoredOnlyInLetters(t *testing.T) {
	if !EqualFold("Max-AGE", "max-age") || EqualFold("max\rage", "max-age") || EqualFold("max", "max-age") {
		t.Error("EqualFold errs")
	}
	if !HasPrefixFold("TEXT/html", "text/") || HasPrefixFold("tex", "text/") || HasPrefixFold("text\x0f", "text/") {
		t.Error("HasPrefixFold errs")
	}
}

func TestASeparatorInQuotesSeparatesNothing(t *testing.T) {
	for _, c := range []struct{ text, before, after string }{
		{``, ``, ``},
		{`a,b,c`, `a`, `b,c`},
		{`a="1,2",b`, `a="1,2"`, `b`},
		{`a="1\",2",b`, `a="1\",2"`, `b`},
		{`a\,b`, `a\`, `b`},
		{`a="open,\`, `a="open,\`, ``},
	} {
		if before, after := CutUnquoted(c.text, ','); before != c.before || after != c.after {
			t.Errorf("%s is cut into %s and %s", c.text, before, after)
		}
	}
}

func TestASchemeStartsWithALetter(t *testing.T) {
	for text, want := range map[string]int{"": 0, "1a:": 0, "://a": 0, "web+a1.b-c://": 10, "HTTP": 4} {
		if got := SchemeLen([]byte(text)); got != want {
			t.Errorf("SchemeLen(%q) = %d, want %d", text, got, want)
		}
	}
}

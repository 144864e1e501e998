package bytesconv

import (
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestDatesAgreeWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		when := time.Unix(r.Int64N(1<<39)-1<<37, 0).In(time.FixedZone("", -7200))
		text := AppendHTTPDate(nil, when)
		if want := when.UTC().Format(dateLayout); string(text) != want {
			t.Fatalf("wrote %q, want %q", text, want)
		}
		if year := when.UTC().Year(); year < 0 || year > 9999 {
			continue
		}
		if got, err := ParseHTTPDate(text); err != nil || !got.Equal(when) {
			t.Fatalf("%q reads as %v, %v", text, got, err)
		}
	}
}

func FuzzDate(f *testing.F) {
	for _, s := range []string{
		"Sun, 06 Nov 1994 08:49:37 GMT", "Sun, 31 Nov 1994 08:49:37 GMT", "onT, 06 anF 1994 08:49:37 GMT",
		"Sun, 06 Nov 1994 24:00:00 GMT", "Sun, 00 Nov 19x4 08:49:37 GMT", "Sun Nov  6 08:49:37 1994",
	} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		want, err := time.Parse(dateLayout, s)
		if got, ok := parseFixedDate(s); ok && (err != nil || !got.Equal(want)) {
			t.Errorf("read %v; package time gives %v, %v", got, want, err)
		}
		if got, gotErr := ParseHTTPDate([]byte(s)); err == nil && (gotErr != nil || !got.Equal(want)) {
			t.Errorf("got %v, %v, want %v", got, gotErr, want)
		}
	})
}

func FuzzNumber(f *testing.F) {
	for _, s := range []string{"", "0", "007", "+1", "-0", "1.5", "inf", "9223372036854775807", "9223372036854775808", "18446744073709551617"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		want := -1
		if n, err := strconv.ParseUint(s, 10, strconv.IntSize-1); err == nil {
			want = int(n)
		}
		if got, err := ParseUint([]byte(s)); got != want || (err != nil) != (want < 0) {
			t.Errorf("ParseUint = %d, %v, want %d", got, err, want)
		}
		if got, err := ParseUfloat([]byte(s)); (err == nil) != (got >= 0) {
			t.Errorf("ParseUfloat = %v, %v", got, err)
		}
	})
}

func FuzzPercentEncoding(f *testing.F) {
	for _, s := range []string{"", "a b+c/é~*", "%41%zz%4", "%2f%2F", "\r\n\x00\x7f"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if got := AppendQuotedArg(nil, []byte(s)); string(got) != url.QueryEscape(s) {
			t.Errorf("AppendQuotedArg = %q, want %q", got, url.QueryEscape(s))
		}
		if got := AppendUnquoted(nil, AppendQuotedPath(nil, []byte(s))); string(got) != s {
			t.Errorf("a path comes back as %q", got)
		}
		if got := AppendQuotedControls(nil, []byte(s)); strings.ContainsAny(string(got), "\r\n\x00\x7f") {
			t.Errorf("AppendQuotedControls = %q", got)
		}
		b := []byte(s)
		got := AppendUnquotedArg(b[:0], b)
		if want, err := url.QueryUnescape(s); err == nil && string(got) != want {
			t.Errorf("decoded in place to %q, want %q", got, want)
		}
	})
}

func TestCaseFoldingTouchesOnlyASCIILetters(t *testing.T) {
	if got := Lower([]byte("@AZ[`azÉ\r")); string(got) != "@az[`azÉ\r" {
		t.Errorf("Lower = %q", got)
	}
}

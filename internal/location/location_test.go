package location

import (
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/brisk/brisk/message"
)

func resolve(base string, asGiven bool, reference string) (string, error) {
	var u message.URI
	u.Update(base)
	u.DisablePathNormalizing = asGiven
	err := Resolve(&u, []byte(reference))
	return u.String(), err
}

func TestThePathStaysAsItWasWritten(t *testing.T) {
	for reference, want := range map[string]string{
		"https://cdn.test/bucket/a%2Fb.pdf?sig=x%2By": "https://cdn.test/bucket/a%2Fb.pdf?sig=x%2By",
		"/dl/*/a%2fb!x":   "http://h/dl/*/a%2fb!x",
		"/web/http://x//": "http://h/web/http://x//",
		"//other":         "http://other/",
		"e%2F":            "http://h/a%2Fb//c/e%2F",
		"../../e":         "http://h/a%2Fb/e",
		"../../../../e/.": "http://h/e/",
		"?r":              "http://h/a%2Fb//c/d?r",
		`/a b/é/100%/\`:   "http://h/a%20b/%C3%A9/100%25/%5C",
	} {
		if got, err := resolve("http://h/a%2Fb//c/d?q", true, reference); got != want || err != nil {
			t.Errorf("%q leads to %q, %v; want %q", reference, got, err, want)
		}
	}
}

func TestABaseThatWasSentNormalisedCountsAsItWasSent(t *testing.T) {
	for reference, want := range map[string]string{"e!": "http://h/a/b/e!", "?r": "http://h/a/b/d%21?r"} {
		if got, _ := resolve("http://h/a%2Fb//d!", false, reference); got != want {
			t.Errorf("%q leads to %q, want %q", reference, got, want)
		}
	}
}

func TestReferencesResolveAsInNetURL(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	path := func(segments ...string) string {
		picked := make([]string, 1+r.IntN(5))
		for i := range picked {
			picked[i] = segments[r.IntN(len(segments))]
		}
		return strings.Join(picked, "/")
	}
	for range 2000 {
		base, _ := url.Parse("http://h/" + path("a", "b%2F", "c!"))
		reference := []string{"", "/", "//o/", "https://o/"}[r.IntN(4)] + path("x", "%2f", "*", ".", "..", "...") + []string{"", "/", "?q=%2B"}[r.IntN(3)]
		want, _ := base.Parse(reference)
		if got, err := resolve(base.String(), true, reference); got != want.String() || err != nil {
			t.Fatalf("%q from %s leads to %q, %v; want %q", reference, base, got, err, want)
		}
	}
}

func FuzzResolve(f *testing.F) {
	f.Add("../a%2F/./%zz//b c?q#h")
	f.Fuzz(func(t *testing.T, reference string) {
		var u message.URI
		u.Update("http://h/a/b")
		if Resolve(&u, []byte(reference)) != nil {
			return
		}
		path := u.PathOriginal()
		if _, err := url.PathUnescape(string(path)); err != nil || string(appendPath(nil, path)) != string(path) {
			t.Errorf("%q leads to the path %q, which is not final: %v", reference, path, err)
		}
	})
}

package urlpath

import (
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/brisk/brisk/internal/bytesconv"
)

func TestPrefixes(t *testing.T) {
	for _, c := range []struct {
		path, prefix  string
		strict, loose bool
	}{
		{"/admin", "/admin", true, true}, {"/%61dmin/x", "/admin", true, true}, {"/x", "", true, true},
		{"/a%20b/%25", "/a b/%", true, true}, {"/adminx", "/admin", false, false}, {"/a", "/a/b", false, false},
		{"/ADMIN/x", "/admin", false, true}, {"/admin%2Fx", "/admin", false, true}, {"/admin;a=b/x", "/admin", false, true},
		{`/admin\x`, "/admin", false, true}, {"/admin.%20/x", "/admin", false, true}, {"/;a/admin", "/admin", false, true},
		{"/secret", "/secret.html", false, true}, {"/%2Fa%5Cb", "/a/b", false, true},
	} {
		_, strict := CutPrefix([]byte(c.path), c.prefix)
		if loose := MayHavePrefix(bytesconv.AppendUnquoted(nil, []byte(c.path)), c.prefix); strict != c.strict || loose != c.loose {
			t.Errorf("%+v: got %v and %v", c, strict, loose)
		}
	}
}

// checkClean holds a cleaned path to stay where it is, however a backend decodes and splits it.
func checkClean(t *testing.T, given string) {
	clean, ok := AppendClean(nil, []byte(given))
	if !ok {
		return
	}
	if again, ok := AppendClean(nil, clean); !ok || string(again) != string(clean) {
		t.Fatalf("%q gives %q, and then %q", given, clean, again)
	}
	decoded := string(bytesconv.AppendUnquoted(nil, clean))
	for segment := range strings.SplitSeq(strings.ReplaceAll(decoded, `\`, "/"), "/") {
		if name, _, _ := strings.Cut(segment, ";"); name == "." || name == ".." {
			t.Fatalf("%q gives %q", given, clean)
		}
	}
	if want := path.Clean("/" + given); !strings.Contains(given, "%") && path.Clean(string(clean)) != want {
		t.Fatalf("%q gives %q, want %q", given, clean, want)
	}
}

func TestRandomPathsAreCleaned(t *testing.T) {
	pieces, random := []string{"/", "/", ".", "..", "%2e", "%2F", "%5c", `\`, ";", "a", "%", "%25"}, rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var given strings.Builder
		for range random.IntN(10) {
			given.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkClean(t, given.String())
	}
}

func FuzzCleanPath(f *testing.F) {
	f.Add("/a/%2e%2e//b;c%2F.")
	f.Fuzz(checkClean)
}

package stdhttp

import (
	"math/rand/v2"
	"net/url"
	"reflect"
	"testing"
)

func TestContextIsSetInPlace(t *testing.T) {
	var r Request
	if r.SetContext(t.Context()); r.Context() != t.Context() || contextOffset < 0 {
		t.Errorf("the context is %v, at offset %d", r.Context(), contextOffset)
	}
}

func checkTarget(t *testing.T, target string) {
	got, err := ParseTarget(new(url.URL), "GET", target)
	want, wantErr := url.ParseRequestURI(target)
	if (err == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
		t.Errorf("%q: got %#v (%v), want %#v (%v)", target, got, err, want, wantErr)
	}
}

func TestTargetsAreParsedAsByPackageURL(t *testing.T) {
	for c := range 256 {
		checkTarget(t, "/a"+string([]byte{byte(c)}))
		checkTarget(t, "/a?"+string([]byte{byte(c)}))
	}
	const alphabet = "///??%2Fa:@#*+ ;"
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		target := make([]byte, random.IntN(8))
		for i := range target {
			target[i] = alphabet[random.IntN(len(alphabet))]
		}
		checkTarget(t, string(target))
	}
}

func FuzzParseTarget(f *testing.F) {
	f.Add("/a/b?c=d")
	f.Fuzz(checkTarget)
}

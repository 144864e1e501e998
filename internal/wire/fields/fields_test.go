package fields

import (
	"fmt"
	"math/rand/v2"
	"net/textproto"
	"strings"
	"testing"
)

func listed(l *List) (text string) {
	for _, f := range l.All {
		text += fmt.Sprintf("%s=%s ", f.Name, f.Value)
	}
	return strings.TrimSpace(text)
}

func TestKindOfKnowsEachNameInAnyCaseAndNoOther(t *testing.T) {
	for kind := Connection; int(kind) < len(kindNames); kind++ {
		name := kind.String()
		for _, same := range []string{name, strings.ToLower(name), strings.ToUpper(name)} {
			if got := KindOf(same); got != kind {
				t.Errorf("KindOf(%q) = %q", same, got)
			}
		}
		for _, other := range []string{name + " ", name[:len(name)-1] + "?", name + strings.Repeat("x", 32), strings.ReplaceAll(name+"-", "-", "\r")} {
			if got := KindOf(other); got != Other {
				t.Errorf("KindOf(%q) = %q", other, got)
			}
		}
	}
}

func TestHasToken(t *testing.T) {
	for list, want := range map[string]bool{
		"close": true, "CLOSE": true, "a,\tClose ,b": true, " close": true, "": false, "closed": false, "a close": false, "clos,": false,
	} {
		if HasToken(list, "close") != want {
			t.Errorf("HasToken(%q) is not %v", list, want)
		}
	}
}

// checkText compares each word-at-a-time routine with a plain one.
func checkText(t *testing.T, text string) {
	t.Helper()
	var h Header
	if got, want := string(h.Clean(text)), strings.NewReplacer("\r", " ", "\n", " ", "\x00", " ").Replace(text); got != want {
		t.Fatalf("Clean(%q) = %q", text, got)
	}
	size := Token.Skip([]byte(text), 0)
	if got := SkipName([]byte(text), 0); got != size {
		t.Fatalf("SkipName(%q) = %d, want %d", text, got, size)
	}
	if text == "" {
		return
	}
	h.Add(&h.Fields, Other, text, "v")
	name := h.Fields.All[0].Name
	if Token.Skip(name, 0) != len(text) || string(h.Get(&h.Fields, Other, text)) != "v" {
		t.Fatalf("%q is stored as %q, which is no token or is not found", text, name)
	}
	if want := textproto.CanonicalMIMEHeaderKey(text); size == len(text) {
		if received := h.Name(&Field{Name: []byte(text)}); string(name) != want || string(received) != want {
			t.Fatalf("%q is spelled %q when set and %q when received, want %q", text, name, received, want)
		}
	}
}

func TestEachByteInEachPlaceOfAName(t *testing.T) {
	for c := range 256 {
		for place := range 21 {
			b := []byte("Access-Co-Allow-Heads")
			b[place] = byte(c)
			checkText(t, string(b))
		}
	}
}

func TestRandomNames(t *testing.T) {
	pieces := []string{"Abc", "-De", "-F", "ghij", "K", "-", "l", "1", "\n", " ", "\xff"}
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range r.IntN(9) {
			text.WriteString(pieces[r.IntN(1+r.IntN(len(pieces)))])
		}
		checkText(t, text.String())
	}
}

func FuzzText(f *testing.F) {
	f.Add("Upgrade-Insecure-Requests")
	f.Add("x-a: b\r\n\x00")
	f.Fuzz(checkText)
}

func TestEditsKeepTheOrderOfOtherFields(t *testing.T) {
	var h Header
	for i, name := range strings.Fields("a b c b a c") {
		h.Add(&h.Fields, Other, name, fmt.Sprint(i))
	}
	h.Put(Host, "h")
	h.Del(&h.Fields, Other, "A")
	h.Set(&h.Fields, Other, "b", "new")
	if got, want := listed(&h.Fields), "B=new C=2 C=5 Host=h"; got != want || !h.Fields.Has(Host) {
		t.Errorf("got %q, want %q", got, want)
	}
	if h.Put(Host, ""); h.Fields.Has(Host) {
		t.Error("an empty value left a field")
	}
}

func TestAnnouncingMovesFieldsAfterTheBodyAndBack(t *testing.T) {
	var h Header
	h.Add(&h.Fields, Other, "sum", "1")
	if h.Announce("Host, sum, x-forwarded-for, a b") {
		t.Error("forbidden names were accepted")
	}
	if names := h.AppendTrailerNames(nil); string(names) != "Sum" || listed(&h.Trailers) != "Sum=1" || listed(&h.Fields) != "" {
		t.Errorf("names %q, trailers %q, fields %q", names, listed(&h.Trailers), listed(&h.Fields))
	}
	if h.Withdraw(""); h.HasTrailers() || listed(&h.Fields) != "Sum=1" {
		t.Errorf("trailers %q, fields %q", listed(&h.Trailers), listed(&h.Fields))
	}
}

func TestAnnouncedNamesAreLimited(t *testing.T) {
	var h Header
	for i := range 2 * MaxTrailerNames {
		h.Fields.Append(Trailer, Trailer.Name(), fmt.Append(nil, "n", i))
	}
	if n := len(h.TrailerNames()); n != MaxTrailerNames || h.Announce("more") {
		t.Errorf("%d names, or one more was accepted", n)
	}
}

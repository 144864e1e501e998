package codec

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestParseKnowsEveryTokenInAnyCase(t *testing.T) {
	for c := range Coding(Count) {
		if got, ok := Parse(strings.ToUpper(c.String())); got != c || !ok {
			t.Errorf("%v: got %v, %v", c, got, ok)
		}
	}
	for _, token := range []string{"", "gzip ", "compress", "gzi"} {
		if _, ok := Parse(token); ok {
			t.Errorf("%q was accepted", token)
		}
	}
}

func TestNegotiationFollowsWeightsAndThenTheServer(t *testing.T) {
	for accept, want := range map[string]Coding{
		"":                             Identity,
		"gzip, deflate, br, zstd":      Brotli,
		"deflate":                      Identity,
		"GZip":                         Gzip,
		"x-gzip":                       Gzip,
		"notgzip, brotli":              Identity,
		"br;q=0.5,gzip":                Gzip,
		" br \t; Q = 0.501 ,gzip;q=.5": Brotli,
		"br;level=1;q=0,gzip;q=0.001":  Gzip,
		"gzip;q=0.000":                 Identity,
		"gzip;q=nope":                  Identity,
		"gzip;q=-1":                    Identity,
		"gzip, gzip;q=0":               Identity,
		"*":                            Brotli,
		"br;q=0, *":                    Gzip,
		"*;q=0, gzip;q=0.1":            Gzip,
		"*;q=0":                        Identity,
		"identity, gzip;q=0.9":         Identity,
		"identity, gzip":               Gzip,
		",,;,gzip,":                    Gzip,
	} {
		if got := Negotiate([]byte(accept), Brotli, Gzip); got != want {
			t.Errorf("%q: got %v, want %v", accept, got, want)
		}
	}
}

func TestNoOfferOutweighsTheChoice(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		var weights [Count]int
		var accept []byte
		for _, c := range r.Perm(Count) {
			weights[c] = r.IntN(5)
			accept = fmt.Appendf(accept, "%v;q=%g, ", Coding(c), float64(weights[c])/4)
		}
		if got := Negotiate(accept, compressed...); weights[got] != slices.Max(weights[:]) {
			t.Fatalf("%s: got %v", accept, got)
		}
	}
}

func FuzzNegotiate(f *testing.F) {
	f.Add("gzip;q=0.5, br, *;q=0")
	f.Fuzz(func(t *testing.T, accept string) {
		got := Negotiate([]byte(accept), Brotli, Gzip)
		named := strings.Contains(strings.ToLower(accept), got.String()) || strings.Contains(accept, "*")
		if got != Identity && (!named || got != Brotli && got != Gzip) {
			t.Errorf("chose %v", got)
		}
		if Negotiate([]byte(accept+",gzip;q=0"), Gzip) != Identity {
			t.Error("a refusal was overlooked")
		}
	})
}

package http1

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// agreeOnPlainLines checks that findPlainLines finds what the portable scan does, or the start of
// it, whatever lies beyond the end of the input. It returns how many lines it found.
func agreeOnPlainLines(t *testing.T, text, beyond []byte) int {
	in := slices.Clip(append(slices.Clone(text), beyond...))[:len(text)]
	var got, want plainLines
	n, most := findPlainLines(in, 0, &got), findPlainLinesPortably(in, 0, &want)
	if n > most || !slices.Equal(got[:n], want[:n]) {
		t.Fatalf("in %q followed by %q: found %v, want a prefix of %v", text, beyond, got[:n], want[:most])
	}
	return n
}

const plainSample = "Host: example.com\r\nA-Name-Of-More-Than-16-Bytes: and a value of more than that~\r\nz: !\r\n\r\n"

func TestPlainScansAgreeOnEveryChangeOfOneByte(t *testing.T) {
	beyond := []byte(strings.Repeat("\r\n", 9))
	if n := agreeOnPlainLines(t, []byte(plainSample), beyond); n != 3 {
		t.Fatalf("found %d lines, want 3", n)
	}
	for i := range len(plainSample) {
		agreeOnPlainLines(t, []byte(plainSample[:i]), []byte(plainSample[i:]))
		for c := range 256 {
			text := []byte(plainSample)
			text[i] = byte(c)
			agreeOnPlainLines(t, text, beyond[:c%len(beyond)])
		}
	}
}

func TestPlainScansAgreeOnRandomLines(t *testing.T) {
	pieces := []string{"a", "Z-", "7", "abcdefghijklmno", ": ", ": ", ":", " ", "\t", "\r\n", "\r\n", "\n", "\x7f", "\xff", "k: v\r\n"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var text []byte
		for range random.IntN(30) {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		cut := random.IntN(len(text) + 1)
		agreeOnPlainLines(t, text[:cut], text[cut:])
	}
}

func FuzzPlainLines(f *testing.F) {
	f.Add([]byte(plainSample), []byte(plainSample))
	f.Add([]byte(strings.Repeat("k: v\r\n", 12)), []byte{})
	f.Fuzz(func(t *testing.T, text, beyond []byte) { agreeOnPlainLines(t, text, beyond) })
}

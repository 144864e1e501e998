package http2

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/net/http2/hpack"

	"github.com/brisk/brisk/internal/wire/fields"
)

func FuzzHuffman(f *testing.F) {
	f.Add([]byte("www.example.com"))
	f.Add([]byte{0xff, 0xff, 0xff, 0xff})
	f.Add(hpack.AppendHuffmanString(nil, "no-cache\x00\xff"))
	f.Fuzz(checkHuffman)
}

// checkHuffman takes b both as text and as code.
func checkHuffman(t *testing.T, b []byte) {
	code := appendHuffman(nil, string(b))
	if !bytes.Equal(code, hpack.AppendHuffmanString(nil, string(b))) || len(code) != huffmanSize(string(b)) {
		t.Fatalf("%q is encoded as %x", b, code)
	}
	for _, code := range [][]byte{code, b} {
		want, err := hpack.HuffmanDecodeToString(code)
		got := make([]byte, maxHuffmanText(len(code)))
		if n, ok := decodeHuffman(got, code); ok != (err == nil) || ok && string(got[:n]) != want {
			t.Fatalf("%x: got %q, %v; want %q, %v", code, got[:n], ok, want, err)
		}
	}
}

func TestHuffmanAgreesWithXNet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		b := make([]byte, random.IntN(24))
		for i := range b {
			b[i] = byte([]int{random.IntN(256), ' ' + random.IntN(95), 0xff}[random.IntN(3)])
		}
		checkHuffman(t, b)
	}
}

// lines returns every field of a block as it is decoded, before any rule of HTTP is applied.
func (d *decoder) lines(block []byte) (text []byte, ok bool) {
	block, ok = d.resize(block)
	for text = []byte{}; ok && len(block) > 0; ok = text != nil {
		text, block, _, _ = d.field(text, block)
	}
	return text, ok
}

func linesOf(all []hpack.HeaderField) (text string) {
	for _, f := range all {
		text += f.Name + ": " + f.Value + "\r\n"
	}
	return text
}

func FuzzDecoder(f *testing.F) {
	f.Add([]byte("\x82\x86\x84\x41\x0fwww.example.com"), []byte("\x82\x86\x84\xbe\x58\x08no-cache"))
	f.Add([]byte("\x3f\x21\x40\x01a\x81\x1f\x40\x01b\x00"), []byte("\x20\xbe"))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		ours, whole := decoder{table{capacity: tableSize}}, decoder{table{capacity: tableSize}}
		theirs := hpack.NewDecoder(tableSize, nil)
		for _, block := range [][]byte{first, second} {
			got, ok := ours.lines(block)
			var h fields.Header
			if err := whole.decode(block, &h.Arena, &h.Fields, new(section), 1<<28); (err == nil) != ok {
				t.Fatalf("%x: valid is %v, but decode gives %v", block, ok, err)
			}
			for _, f := range h.Fields.All {
				if bytes.ContainsAny(f.Name, "\r\n\x00 :") || bytes.ContainsAny(f.Value, "\r\n\x00") {
					t.Fatalf("%x: let through %q: %q", block, f.Name, f.Value)
				}
			}
			want, err := theirs.DecodeFull(block)
			if ok != (err == nil) && !inDoubt(block) || ok && err == nil && string(got) != linesOf(want) {
				t.Fatalf("%x: got %q, %v; want %q, %v", block, got, ok, linesOf(want), err)
			}
			if !ok || err != nil {
				return
			}
		}
	})
}

// inDoubt reports whether block may hold what the two decoders treat differently, within their rights: a number
// padded to more than five bytes, or a change of capacity after the first byte, which x/net allows only in an empty table.
func inDoubt(block []byte) bool {
	run := 0
	for i, b := range block {
		if run++; b < 0x80 {
			run = 0
		}
		if run >= 4 || i > 0 && b&0xe0 == sizeUpdate {
			return true
		}
	}
	return false
}

func randomFields(random *rand.Rand) (all []hpack.HeaderField) {
	names := []string{"accept", "cookie", "set-cookie", "etag", "x-a", "x-bb", "x-" + strings.Repeat("long", 20)}
	for range random.IntN(40) {
		value := strings.Repeat(fmt.Sprint(random.IntN(9), "\x80é"), []int{0, 1, 1, 1, 9, 60, 1200}[random.IntN(7)])
		all = append(all, hpack.HeaderField{Name: names[random.IntN(len(names))], Value: value})
	}
	return all
}

func TestTablesStayInStepWithXNet(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var sent bytes.Buffer
	ourDecoder, ourEncoder := decoder{table{capacity: tableSize}}, encoder{table: table{capacity: tableSize}}
	theirDecoder, theirEncoder := hpack.NewDecoder(tableSize, nil), hpack.NewEncoder(&sent)
	for range 500 {
		if capacity := random.IntN(10 * tableSize); capacity <= tableSize {
			ourEncoder.limitTable(capacity)
			theirEncoder.SetMaxDynamicTableSize(uint32(capacity))
		}
		all, block := randomFields(random), ourEncoder.begin(nil)
		sent.Reset()
		for _, f := range all {
			_ = theirEncoder.WriteField(f)
			block = ourEncoder.field(block, strings.ToUpper(f.Name), f.Value)
		}
		if got, ok := ourDecoder.lines(sent.Bytes()); !ok || string(got) != linesOf(all) {
			t.Fatalf("decoded %.200q, %v", got, ok)
		}
		if got, err := theirDecoder.DecodeFull(block); err != nil || linesOf(got) != linesOf(all) {
			t.Fatalf("encoded %.200q, %v", linesOf(got), err)
		}
		if size := max(cap(ourDecoder.table.text), cap(ourEncoder.table.text)); size > 4*tableSize {
			t.Fatalf("a table holds %d bytes", size)
		}
	}
}

func TestSecretsAreNeverIndexed(t *testing.T) {
	e := encoder{table: table{capacity: tableSize}}
	var block []byte
	for _, name := range []string{"Authorization", "Proxy-Authorization", "Set-Cookie", "Cookie"} {
		block = e.field(e.field(block, name, "a=b"), name, "a=b")
	}
	all, err := hpack.NewDecoder(tableSize, nil).DecodeFull(block)
	for _, f := range all {
		if !f.Sensitive {
			t.Errorf("%s may be indexed", f.Name)
		}
	}
	if err != nil || len(all) != 8 {
		t.Fatal(all, err)
	}
}

package h3

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/quic-go/qpack"

	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http2"
)

func decodeWithQUICGo(t *testing.T, block []byte) (all []qpack.HeaderField) {
	for next := qpack.NewDecoder().Decode(block); ; {
		field, err := next()
		if err == io.EOF {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		all = append(all, field)
	}
}

// regularFields returns those of quic-go's static table, and random ones.
func regularFields(t *testing.T) (all []qpack.HeaderField) {
	for i := range byte(99) {
		block := []byte{0, 0, 0xc0 | i}
		if i >= 63 {
			block = []byte{0, 0, 0xff, i - 63}
		}
		all = append(all, decodeWithQUICGo(t, block)...)
	}
	all = slices.DeleteFunc(all, qpack.HeaderField.IsPseudo)
	random := rand.New(rand.NewPCG(1, 2))
	for _, known := range slices.Clone(all) {
		value := strings.Repeat(string(rune('!'+random.IntN(90))), 1+random.IntN(300))
		all = append(all, qpack.HeaderField{Name: "x" + strings.Repeat("-y", random.IntN(20)), Value: value})
		if known.Name != "content-length" {
			all = append(all, qpack.HeaderField{Name: known.Name, Value: value})
		}
	}
	return all
}

func TestQPACKAgreesWithQUICGo(t *testing.T) {
	for _, field := range regularFields(t) {
		own := []fields.Field{{Name: []byte(strings.ToUpper(field.Name)), Value: []byte(field.Value)}}
		if got := decodeWithQUICGo(t, http2.AppendQPACKInterim(nil, 103, own)); len(got) != 2 || got[0].Value != "103" || got[1] != field {
			t.Errorf("quic-go read %v for %v", got, field)
		}

		var block bytes.Buffer
		encoder := qpack.NewEncoder(&block)
		for _, f := range []qpack.HeaderField{{Name: ":method", Value: "PUT"}, {Name: ":scheme", Value: "https"}, {Name: ":authority", Value: "a"}, {Name: ":path", Value: "/"}, field} {
			encoder.WriteField(f)
		}
		var h fields.RequestHeader
		err := http2.DecodeQPACKRequest(block.Bytes(), &h, 1<<10, false)
		if got := h.Fields.All[0]; err != nil || string(h.Method) != "PUT" || string(got.Name) != field.Name || string(got.Value) != field.Value {
			t.Errorf("read %s: %s and %v for %v", got.Name, got.Value, err, field)
		}
	}
	for status := 100; status < 1000; status++ {
		got := decodeWithQUICGo(t, http2.AppendQPACKInterim(nil, status, nil))
		if want := (qpack.HeaderField{Name: ":status", Value: strconv.Itoa(status)}); len(got) != 1 || got[0] != want {
			t.Errorf("quic-go read %v for %d", got, status)
		}
	}
}

package h3

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

// A choppyReader returns a few bytes at a time, with timeouts between them.
type choppyReader struct {
	rest   []byte
	random *rand.Rand
}

func (r *choppyReader) Read(p []byte) (int, error) {
	if r.random.IntN(4) == 0 {
		return 0, os.ErrDeadlineExceeded
	}
	n := copy(p, r.rest[:min(len(r.rest), 1+r.random.IntN(1<<r.random.IntN(13)))])
	if r.rest = r.rest[n:]; len(r.rest) == 0 && (n == 0 || r.random.IntN(2) == 0) {
		return n, io.EOF
	}
	return n, nil
}

// framesOf describes the known frames that are whole, and how the stream ends.
func framesOf(source io.Reader) string {
	in, room := input{source: source}, make([]byte, 2*readSize)
	var text strings.Builder
	var payload []byte
	for {
		err := in.next()
		if err == nil && in.kind == frameData {
			var n int
			n, err = in.readPayload(room)
			payload = append(payload, room[:n]...)
		} else if err == nil {
			payload, err = in.payload()
		}
		if err == nil && !in.open {
			fmt.Fprintf(&text, "%d:%x ", in.kind, payload)
			payload = nil
		} else if err != nil && err != os.ErrDeadlineExceeded {
			return text.String() + err.Error()
		}
	}
}

func TestFramesSurviveAnySplitAndTimeouts(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var wire []byte
		var want string
		for range random.IntN(6) {
			kind := []uint64{frameData, frameHeaders, frameReserved, 1 << 40}[random.IntN(4)]
			payload := bytes.Repeat([]byte{byte(random.Uint32())}, random.IntN(1<<random.IntN(14)))
			if wire = appendFrame(wire, kind, payload); isKnownFrame(kind) {
				want += fmt.Sprintf("%d:%x ", kind, payload)
			}
		}
		if got := framesOf(&choppyReader{wire, random}); got != want+"EOF" {
			t.Fatalf("seed %d: got %.200s, want %.200s", seed, got, want)
		}
		if len(wire) > 0 {
			if got := framesOf(&choppyReader{wire[:len(wire)-1], random}); !strings.HasSuffix(got, errCutFrame.Error()) {
				t.Fatalf("seed %d: a cut stream gave %.200s", seed, got)
			}
		}
	}
}

func FuzzFrames(f *testing.F) {
	f.Add([]byte("\x04\x02\x06\x01\x21\x01x\x00\x00\x07\x01\x00"), uint64(1))
	f.Fuzz(func(t *testing.T, wire []byte, seed uint64) {
		if whole, split := framesOf(bytes.NewReader(wire)), framesOf(&choppyReader{wire, rand.New(rand.NewPCG(seed, 0))}); whole != split {
			t.Errorf("whole %s, split %s", whole, split)
		}
		if readControl(bytes.NewReader(wire)) == nil {
			t.Error("a control stream ended without an error")
		}
	})
}

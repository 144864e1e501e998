package proxy

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

func TestCloseFrameGoesBetweenTheBackendsFrames(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var frames []byte
		ends := []int{0}
		for range 5 {
			switch size := random.IntN(1 << random.IntN(18)); {
			case size < 126:
				frames = append(append(frames, 0x82, byte(size)), make([]byte, size)...)
			case size < 1<<16:
				frames = append(binary.BigEndian.AppendUint16(append(frames, 0x82, 126), uint16(size)), make([]byte, size)...)
			default:
				frames = append(binary.BigEndian.AppendUint64(append(frames, 0x82, 127), uint64(size)), make([]byte, size)...)
			}
			ends = append(ends, len(frames))
		}
		at, done := min(len(frames), ends[random.IntN(len(ends))]+random.IntN(12)), 0
		var got bytes.Buffer
		w := &frameWriter{peer: &got}
		w.Write(frames[:at])
		w.close(func() { done++ })
		for rest := frames[at:]; len(rest) > 0; {
			n, _ := w.Write(rest[:1+random.IntN(len(rest))])
			rest = rest[n:]
		}
		for ends[0] < at {
			ends = ends[1:]
		}
		if want := string(frames[:ends[0]]) + goingAway; got.String() != want || done != 1 {
			t.Fatalf("seed %d: %d bytes, want %d; done %d times", seed, got.Len(), len(want), done)
		}
	}
}

func FuzzFrameWriter(f *testing.F) {
	f.Add([]byte("\x81\x02hi\x88\x00"), []byte("\x82\x7e\x00\x01x"))
	f.Fuzz(func(t *testing.T, before, after []byte) {
		var got bytes.Buffer
		w := &frameWriter{peer: &got}
		w.Write(before)
		w.close(func() {})
		w.Write(after)
		sent := got.Bytes()
		if w.ended && !w.closed {
			sent = bytes.TrimSuffix(sent, []byte(goingAway))
		}
		if !bytes.HasPrefix(sent, before) || !bytes.HasPrefix(after, sent[len(before):]) {
			t.Fatalf("sent %q", got.Bytes())
		}
	})
}

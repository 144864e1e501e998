package socket

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"net"
	"testing"

	"github.com/brisk/brisk/internal/engine"
)

// A burstySource delivers its data in pieces of any size, and at times has none ready.
type burstySource struct {
	net.Conn
	data   []byte
	random *rand.Rand
}

func anySize(random *rand.Rand) int { return 1 + random.IntN(1<<random.IntN(18)) }

func (s *burstySource) Read(p []byte) (int, error) {
	if len(s.data) == 0 {
		return 0, io.EOF
	} else if s.random.IntN(8) == 0 {
		return 0, engine.ErrWouldBlock
	}
	n := copy(p[:min(len(p), anySize(s.random))], s.data)
	s.data = s.data[n:]
	return n, nil
}

type parkingSocket struct{ engine.Conn }

func (parkingSocket) Park() bool { return true }

// recordEnds returns the offsets at which the whole records of data end.
func recordEnds(data []byte) (ends []int) {
	for at := 0; at+recordHeaderSize <= len(data); {
		at += recordHeaderSize + int(binary.BigEndian.Uint16(data[at+3:]))
		ends = append(ends, at)
	}
	return ends
}

func checkRecords(t *testing.T, data []byte, random *rand.Rand) {
	source := &burstySource{data: data, random: random}
	records, ends, buffer := NewRecords(parkingSocket{}, source), recordEnds(data), make([]byte, 1<<17)
	for at := 0; ; {
		n, err := records.Read(buffer[:anySize(random)])
		if !bytes.HasPrefix(data[at:], buffer[:n]) || n == 0 && err == nil {
			t.Fatalf("at %d: %d bytes that are not the input's, and %v", at, n, err)
		}
		at += n
		if len(ends) > 1 && at >= ends[1] || len(ends) > 0 && at > ends[0]+recordHeaderSize {
			t.Fatalf("a read ends at %d, and its record at %d", at, ends[0])
		} else if len(ends) > 0 && at >= ends[0] {
			ends = ends[1:]
		}
		if holds := at < len(data)-len(source.data); records.Park() == holds || (records.ahead != nil) != holds {
			t.Fatalf("at %d: holds input: %v, parks: %v", at, holds, records.Park())
		}
		if err == io.EOF {
			if at != len(data) {
				t.Fatalf("got %d of %d bytes", at, len(data))
			}
			return
		}
	}
}

func TestRecordsArePassedOnUnchangedAndOneAtATime(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var data []byte
		for range 20 {
			size := random.IntN(1 << (6 + 9*random.IntN(2)))
			data = binary.BigEndian.AppendUint16(append(data, 23, 3, 3), uint16(size))
			data = append(data, bytes.Repeat([]byte{byte(random.Int())}, size)...)
		}
		checkRecords(t, data, random)
	}
}

func FuzzRecords(f *testing.F) {
	f.Add([]byte("\x17\x03\x03\x00\x01a\x17\x03\x03\x00\x00GET / HTTP/1.1"), uint64(1))
	f.Fuzz(func(t *testing.T, data []byte, seed uint64) { checkRecords(t, data, rand.New(rand.NewPCG(seed, 0))) })
}

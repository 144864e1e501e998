package proxy

import (
	"encoding/binary"
	"testing"
)

func grpcMessage(fields string) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(fields))), fields...)
}

var servingStatusOf = map[string]uint64{
	"": 0, "\x08\x01": 1, "\x08\x02": 2, "\x08\x01\x08\x03": 3,
	"\x12\x02\x08\x02\x08\x01\x18\x80\x01\x2112345678\x2d1234": 1, // among unknown fields of each wire type
}

func TestServingStatusIsRead(t *testing.T) {
	for fields, want := range servingStatusOf {
		body := grpcMessage(fields)
		if got, ok := parseServingStatus(body); !ok || got != want {
			t.Errorf("%q: got %d, %v, want %d", fields, got, ok, want)
		}
		for end := range body {
			if _, ok := parseServingStatus(body[:end]); ok {
				t.Errorf("%q was accepted", body[:end])
			}
		}
	}
	for _, fields := range []string{"\x08", "\x08\x80", "\x12\x05a", "\x21123", "\x0b\x01", "\x80", "\x12\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"} {
		if _, ok := parseServingStatus(grpcMessage(fields)); ok {
			t.Errorf("%q was accepted", fields)
		}
	}
}

func FuzzParseServingStatus(f *testing.F) {
	for fields := range servingStatusOf {
		f.Add(fields)
	}
	f.Fuzz(func(t *testing.T, fields string) {
		if _, ok := parseServingStatus(grpcMessage(fields)); ok {
			if status, ok := parseServingStatus(grpcMessage(fields + "\x08\x07")); !ok || status != 7 {
				t.Fatalf("a status after %q reads as %d, %v", fields, status, ok)
			}
		}
	})
}

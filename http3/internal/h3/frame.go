package h3

import (
	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/quicvarint"
)

// The types of frames (7.2).
const (
	frameData        = 0x00
	frameHeaders     = 0x01
	frameCancelPush  = 0x03
	frameSettings    = 0x04
	framePushPromise = 0x05
	frameGoAway      = 0x07
	frameMaxPushID   = 0x0d
	frameReserved    = 0x21 // means nothing
)

// isKnownFrame includes the types that only HTTP/2 has (7.2.8). Frames of other types are skipped (9).
func isKnownFrame(kind uint64) bool { return kind <= 0x09 || kind == frameMaxPushID }

// The error codes (8.1, and RFC 9204, 6).
const (
	codeNoError         = 0x100
	codeInternal        = 0x102
	codeStreamCreation  = 0x103
	codeClosedCritical  = 0x104
	codeFrameUnexpected = 0x105
	codeFrame           = 0x106
	codeExcessiveLoad   = 0x107
	codeID              = 0x108
	codeSettings        = 0x109
	codeMissingSettings = 0x10a
	codeRejected        = 0x10b
	codeCancelled       = 0x10c
	codeIncomplete      = 0x10d
	codeMessage         = 0x10e
	codeDecompression   = 0x200
	codeEncoderStream   = 0x201
)

// A connError is a fault of the peer that ends the connection (8).
type connError struct {
	code   quic.ApplicationErrorCode
	reason string // fixed text, which quotes nothing from the peer
}

func (e *connError) Error() string { return "brisk: HTTP/3 connection error: " + e.reason }

func appendFrameHeader(dst []byte, kind uint64, size int) []byte {
	return quicvarint.Append(quicvarint.Append(dst, kind), uint64(size))
}

func appendFrame(dst []byte, kind uint64, payload []byte) []byte {
	return append(appendFrameHeader(dst, kind, len(payload)), payload...)
}

// parseFrameHeader returns how many bytes it has read, which is zero unless b has the whole header.
func parseFrameHeader(b []byte) (kind, size uint64, n int) {
	kind, first, err := quicvarint.Parse(b)
	if err != nil {
		return 0, 0, 0
	}
	size, second, err := quicvarint.Parse(b[first:])
	if err != nil {
		return 0, 0, 0
	}
	return kind, size, first + second
}

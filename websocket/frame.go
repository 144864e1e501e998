package websocket

import (
	"encoding/binary"
	"math"
	"math/bits"
)

type opcode byte

// The opcodes of RFC 6455, 5.2. Those of text and binary equal their MessageType.
const (
	opContinuation opcode = 0
	opText         opcode = 1
	opBinary       opcode = 2
	opClose        opcode = 8
	opPing         opcode = 9
	opPong         opcode = 10
)

func (op opcode) isControl() bool { return op >= opClose }

const (
	finalBit      = 0x80
	compressedBit = 0x40
	reservedBits  = 0x30
	opcodeBits    = 0x0f
	maskedBit     = 0x80

	// In place of a length, these say how many bits of length follow.
	length16 = 126
	length64 = 127

	minHeader         = 2
	maxHeader         = minHeader + 8 + 4
	maxControlPayload = 125
)

// A frame is the header of one.
type frame struct {
	op                        opcode
	final, compressed, masked bool
	key                       maskKey
	length                    int64
}

// headerSize returns the size of the header whose second byte is given.
func headerSize(second byte) int {
	size := minHeader
	switch second &^ maskedBit {
	case length16:
		size += 2
	case length64:
		size += 8
	}
	if second&maskedBit != 0 {
		size += 4
	}
	return size
}

// parseFrame reads a whole header, and applies the rules that need no knowledge of the connection.
func parseFrame(b []byte) (frame, error) {
	f := frame{
		op: opcode(b[0] & opcodeBits), final: b[0]&finalBit != 0, compressed: b[0]&compressedBit != 0,
		masked: b[1]&maskedBit != 0, length: int64(b[1] &^ maskedBit),
	}
	var least int64
	switch f.length {
	case length16:
		f.length, least = int64(binary.BigEndian.Uint16(b[minHeader:])), length16
	case length64:
		f.length, least = int64(binary.BigEndian.Uint64(b[minHeader:])), math.MaxUint16+1
	}
	if f.masked {
		f.key = maskKey(binary.LittleEndian.Uint32(b[len(b)-4:]))
	}
	switch {
	case f.length < least:
		return f, protocolError("a badly encoded length")
	case b[0]&reservedBits != 0, f.compressed && f.op != opText && f.op != opBinary:
		return f, protocolError("a reserved bit is set")
	case f.op > opPong, f.op > opBinary && f.op < opClose:
		return f, protocolError("an unknown opcode")
	case f.op.isControl() && (!f.final || f.length > maxControlPayload):
		return f, protocolError("a control frame that is fragmented or too long")
	}
	return f, nil
}

func appendFrame(dst []byte, f frame) []byte {
	first, second := byte(f.op)|bitIf(f.final, finalBit)|bitIf(f.compressed, compressedBit), bitIf(f.masked, maskedBit)
	switch {
	case f.length < length16:
		dst = append(dst, first, second|byte(f.length))
	case f.length <= math.MaxUint16:
		dst = binary.BigEndian.AppendUint16(append(dst, first, second|length16), uint16(f.length))
	default:
		dst = binary.BigEndian.AppendUint64(append(dst, first, second|length64), uint64(f.length))
	}
	if f.masked {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(f.key))
	}
	return dst
}

func bitIf(set bool, bit byte) byte {
	if set {
		return bit
	}
	return 0
}

// A maskKey has the mask of the next payload byte in its low bits (RFC 6455, 5.3).
type maskKey uint32

// apply masks or unmasks b in place, and returns the key for the bytes that follow.
func (key maskKey) apply(b []byte) maskKey {
	le, wide := binary.LittleEndian, uint64(key)<<32|uint64(key)
	for ; len(b) >= 32; b = b[32:] {
		le.PutUint64(b, le.Uint64(b)^wide)
		le.PutUint64(b[8:], le.Uint64(b[8:])^wide)
		le.PutUint64(b[16:], le.Uint64(b[16:])^wide)
		le.PutUint64(b[24:], le.Uint64(b[24:])^wide)
	}
	for ; len(b) >= 8; b = b[8:] {
		le.PutUint64(b, le.Uint64(b)^wide)
	}
	for i := range b {
		b[i] ^= byte(key)
		key = maskKey(bits.RotateLeft32(uint32(key), -8))
	}
	return key
}

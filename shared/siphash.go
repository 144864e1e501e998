package shared

import (
	"encoding/binary"
	"math/bits"
)

// sipHash is SipHash-1-3. Keys often come from peers, who must not be able to aim at a bucket,
// and hash/maphash cannot give two processes the same seed.
func sipHash(secret [2]uint64, p []byte) uint64 {
	a, b := secret[0]^0x736f6d6570736575, secret[1]^0x646f72616e646f6d
	c, d := secret[0]^0x6c7967656e657261, secret[1]^0x7465646279746573
	last := uint64(len(p)) << 56
	for ; len(p) >= 8; p = p[8:] {
		word := binary.LittleEndian.Uint64(p)
		a, b, c, d = sipRound(a, b, c, d^word)
		a ^= word
	}
	for i, x := range p {
		last |= uint64(x) << (8 * i)
	}
	a, b, c, d = sipRound(a, b, c, d^last)
	a, b, c, d = sipRound(sipRound(sipRound(a^last, b, c^0xff, d)))
	return a ^ b ^ c ^ d
}

func sipRound(a, b, c, d uint64) (_, _, _, _ uint64) {
	a, c = a+b, c+d
	b, d = bits.RotateLeft64(b, 13)^a, bits.RotateLeft64(d, 16)^c
	a, c = bits.RotateLeft64(a, 32)+d, c+b
	return a, bits.RotateLeft64(b, 17) ^ c, bits.RotateLeft64(c, 32), bits.RotateLeft64(d, 21) ^ a
}

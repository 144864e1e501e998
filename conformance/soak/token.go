//go:build linux

package main

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
)

// tokenField carries a request's token to the server, and back in the response.
const tokenField = "Soak-Token"

// A token names one request. Its bodies, both ways, are derived from it.
type token string

func newToken() token { return token(fmt.Sprintf("%016x", rand.Uint64())) }

// answer returns the body of the token's response.
func (t token) answer(size int) []byte { return text("answer "+string(t), size) }

// upload returns the body of the token's request.
func (t token) upload(size int) []byte { return text("upload "+string(t), size) }

// text returns random letters from a to p, which depend only on seed. Each eight come twice, so that they compress.
func text(seed string, size int) []byte {
	sum := sha256.Sum256([]byte(seed))
	random := rand.NewPCG(binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:]))
	letters := make([]byte, 0, size+16)
	for len(letters) < size {
		word := random.Uint64()&0x0f0f0f0f0f0f0f0f + 0x6161616161616161
		letters = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(letters, word), word)
	}
	return letters[:size]
}

// someSize returns a size from 1 to limit. Each doubling is as likely as the next, and so is each buffer's edge.
func someSize(limit int) int {
	ceiling := max(1, limit>>rand.IntN(12))
	if oneIn(8) {
		return max(1, ceiling-rand.IntN(2))
	}
	return 1 + rand.IntN(ceiling)
}

func oneIn(n int) bool { return rand.IntN(n) == 0 }

func oneOf[T any](choices ...T) T { return choices[rand.IntN(len(choices))] }

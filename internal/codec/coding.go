// Package codec puts HTTP's content codings behind one pooled API, and chooses among them.
// Nothing in it keeps a goroutine running. It imports the compression libraries, fields, mem and errs.
package codec

import (
	"errors"

	"github.com/brisk/brisk/internal/wire/fields"
)

// A Coding is a content coding (RFC 9110, 8.4.1).
type Coding uint8

// The codings. Deflate has zlib framing, which is what HTTP means by the name.
const (
	Identity Coding = iota
	Gzip
	Deflate
	Brotli
	Zstd

	// Count is one more than the largest Coding, for arrays indexed by coding.
	Count = iota
)

var errIdentity = errors.New("brisk: identity is not a compressed coding")

var tokens = [Count]string{"identity", "gzip", "deflate", "br", "zstd"}

// String returns the coding's token in Content-Encoding.
func (c Coding) String() string { return tokens[c] }

// Parse returns the coding that token names, in any case. "x-gzip" is gzip.
func Parse(token string) (Coding, bool) {
	for c, name := range tokens {
		if fields.EqualFold(token, name) {
			return Coding(c), true
		}
	}
	if fields.EqualFold(token, "x-gzip") {
		return Gzip, true
	}
	return Identity, false
}

// maxLevels is the longest range of levels that a coding has.
const maxLevels = 12

var levels = [Count]struct{ lowest, highest, standard int }{
	Gzip:    {-2, 9, 6},
	Deflate: {-2, 9, 6},
	Brotli:  {0, 11, 4},
	Zstd:    {1, 4, 2},
}

// DefaultLevel returns the level that balances speed and size. It stands in for any level out of range.
func (c Coding) DefaultLevel() int { return levels[c].standard }

func (c Coding) validLevel(level int) int {
	if level < levels[c].lowest || level > levels[c].highest {
		return c.DefaultLevel()
	}
	return level
}

// Package compress compresses and decompresses whole byte slices with gzip, deflate, brotli and zstd.
// Deflate has zlib framing, as in HTTP.
//
// Encoders and decoders are pooled, so a call whose destination has room allocates next to nothing.
// Every function is safe for concurrent use. A level out of its coding's range means the default level.
//
// The package imports only brisk's internal codec, memory and error packages.
package compress

import (
	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/internal/errs"
)

// Levels for gzip and deflate. Any number from 1 to 9 is a level too.
const (
	CompressNoCompression      = 0
	CompressBestSpeed          = 1
	CompressBestCompression    = 9
	CompressDefaultCompression = 6
	CompressHuffmanOnly        = -2
)

// Levels for brotli. Any number from 0 to 11 is a level too; even 0 compresses a little.
const (
	CompressBrotliNoCompression      = 0
	CompressBrotliBestSpeed          = 0
	CompressBrotliBestCompression    = 11
	CompressBrotliDefaultCompression = 4
)

// Levels for zstd. CompressZstdSpeedNotSet means the default.
const (
	CompressZstdSpeedNotSet = iota
	CompressZstdBestSpeed
	CompressZstdDefault
	CompressZstdSpeedBetter
	CompressZstdBestCompression
)

// DefaultMaxDecompressedSize is the most output, 256 MB, of a decompressing function that takes no limit.
const DefaultMaxDecompressedSize = codec.DefaultLimit

// ErrBodyTooLarge reports output beyond the limit. It is the same value as brisk.ErrBodyTooLarge.
var ErrBodyTooLarge = errs.BodyTooLarge

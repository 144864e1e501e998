package compress

// Levels for gzip and deflate. Any number from 1 to 9 is a level too.
const (
	CompressNoCompression      = 0
	CompressBestSpeed          = 1
	CompressBestCompression    = 9
	CompressDefaultCompression = 6
	CompressHuffmanOnly        = -2
)

// Levels for brotli. Any number from 0 to 11 is a level too; even 0 compresses a little.
// Levels 10 and 11 allocate on every call, and suit a build step rather than a request.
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

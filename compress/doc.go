// Package compress compresses and decompresses whole byte slices with gzip, deflate, brotli and zstd.
// Deflate has zlib framing, as in HTTP.
//
// Encoders and decoders are pooled, so a call whose destination has room allocates next to nothing.
// Every function is safe for concurrent use. A level out of its coding's range means the default level.
//
// The package imports only brisk's internal codec, memory and error packages.
package compress

package compress

import (
	"io"

	"github.com/brisk/brisk/internal/codec"
)

// AppendGunzipBytes is [AppendGunzipBytesWithLimit] with [DefaultMaxDecompressedSize].
func AppendGunzipBytes(dst, src []byte) ([]byte, error) {
	return AppendGunzipBytesWithLimit(dst, src, DefaultMaxDecompressedSize)
}

// AppendGunzipBytesWithLimit decompresses the gzip data in src onto dst, which keeps what came before an error.
// More than maxBodySize bytes of output is [ErrBodyTooLarge]; zero or less means no limit.
func AppendGunzipBytesWithLimit(dst, src []byte, maxBodySize int) ([]byte, error) {
	return codec.Gzip.AppendDecoded(dst, src, maxBodySize)
}

// WriteGunzip decompresses the gzip data in p to w and returns the number of bytes written.
// More than [DefaultMaxDecompressedSize] is [ErrBodyTooLarge].
func WriteGunzip(w io.Writer, p []byte) (int, error) {
	return codec.Gzip.WriteDecoded(w, p, DefaultMaxDecompressedSize)
}

// AppendInflateBytes is [AppendInflateBytesWithLimit] with [DefaultMaxDecompressedSize].
func AppendInflateBytes(dst, src []byte) ([]byte, error) {
	return AppendInflateBytesWithLimit(dst, src, DefaultMaxDecompressedSize)
}

// AppendInflateBytesWithLimit decompresses the deflate data in src onto dst, which keeps what came before an error.
// More than maxBodySize bytes of output is [ErrBodyTooLarge]; zero or less means no limit.
func AppendInflateBytesWithLimit(dst, src []byte, maxBodySize int) ([]byte, error) {
	return codec.Deflate.AppendDecoded(dst, src, maxBodySize)
}

// WriteInflate decompresses the deflate data in p to w and returns the number of bytes written.
// More than [DefaultMaxDecompressedSize] is [ErrBodyTooLarge].
func WriteInflate(w io.Writer, p []byte) (int, error) {
	return codec.Deflate.WriteDecoded(w, p, DefaultMaxDecompressedSize)
}

// AppendUnbrotliBytes is [AppendUnbrotliBytesWithLimit] with [DefaultMaxDecompressedSize].
func AppendUnbrotliBytes(dst, src []byte) ([]byte, error) {
	return AppendUnbrotliBytesWithLimit(dst, src, DefaultMaxDecompressedSize)
}

// AppendUnbrotliBytesWithLimit decompresses the brotli data in src onto dst, which keeps what came before an error.
// More than maxBodySize bytes of output is [ErrBodyTooLarge]; zero or less means no limit.
func AppendUnbrotliBytesWithLimit(dst, src []byte, maxBodySize int) ([]byte, error) {
	return codec.Brotli.AppendDecoded(dst, src, maxBodySize)
}

// WriteUnbrotli decompresses the brotli data in p to w and returns the number of bytes written.
// More than [DefaultMaxDecompressedSize] is [ErrBodyTooLarge].
func WriteUnbrotli(w io.Writer, p []byte) (int, error) {
	return codec.Brotli.WriteDecoded(w, p, DefaultMaxDecompressedSize)
}

// AppendUnzstdBytes is [AppendUnzstdBytesWithLimit] with [DefaultMaxDecompressedSize].
func AppendUnzstdBytes(dst, src []byte) ([]byte, error) {
	return AppendUnzstdBytesWithLimit(dst, src, DefaultMaxDecompressedSize)
}

// AppendUnzstdBytesWithLimit decompresses the zstd data in src onto dst, which keeps what came before an error.
// More than maxBodySize bytes of output is [ErrBodyTooLarge]; zero or less means no limit.
// A frame whose window exceeds 512 MB, or maxBodySize rounded up to a multiple of 8 MB, is too large as well.
func AppendUnzstdBytesWithLimit(dst, src []byte, maxBodySize int) ([]byte, error) {
	return codec.Zstd.AppendDecoded(dst, src, maxBodySize)
}

// WriteUnzstd decompresses the zstd data in p to w and returns the number of bytes written.
// More than [DefaultMaxDecompressedSize] is [ErrBodyTooLarge].
func WriteUnzstd(w io.Writer, p []byte) (int, error) {
	return codec.Zstd.WriteDecoded(w, p, DefaultMaxDecompressedSize)
}

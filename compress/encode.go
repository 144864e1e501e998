package compress

import (
	"io"

	"github.com/brisk/brisk/internal/codec"
)

// AppendGzipBytes appends src to dst, compressed with gzip at the default level.
func AppendGzipBytes(dst, src []byte) []byte {
	return AppendGzipBytesLevel(dst, src, CompressDefaultCompression)
}

// AppendGzipBytesLevel appends src to dst, compressed with gzip at level.
func AppendGzipBytesLevel(dst, src []byte, level int) []byte {
	return codec.Gzip.Append(dst, src, level)
}

// WriteGzip is [WriteGzipLevel] at the default level.
func WriteGzip(w io.Writer, p []byte) (int, error) {
	return WriteGzipLevel(w, p, CompressDefaultCompression)
}

// WriteGzipLevel writes p to w as one whole gzip stream. On success it returns len(p).
func WriteGzipLevel(w io.Writer, p []byte, level int) (int, error) {
	return writeEncoded(codec.Gzip, w, p, level)
}

// AppendDeflateBytes appends src to dst, compressed with deflate at the default level.
func AppendDeflateBytes(dst, src []byte) []byte {
	return AppendDeflateBytesLevel(dst, src, CompressDefaultCompression)
}

// AppendDeflateBytesLevel appends src to dst, compressed with deflate at level.
func AppendDeflateBytesLevel(dst, src []byte, level int) []byte {
	return codec.Deflate.Append(dst, src, level)
}

// WriteDeflate is [WriteDeflateLevel] at the default level.
func WriteDeflate(w io.Writer, p []byte) (int, error) {
	return WriteDeflateLevel(w, p, CompressDefaultCompression)
}

// WriteDeflateLevel writes p to w as one whole deflate stream. On success it returns len(p).
func WriteDeflateLevel(w io.Writer, p []byte, level int) (int, error) {
	return writeEncoded(codec.Deflate, w, p, level)
}

// AppendBrotliBytes appends src to dst, compressed with brotli at the default level.
func AppendBrotliBytes(dst, src []byte) []byte {
	return AppendBrotliBytesLevel(dst, src, CompressBrotliDefaultCompression)
}

// AppendBrotliBytesLevel appends src to dst, compressed with brotli at level.
func AppendBrotliBytesLevel(dst, src []byte, level int) []byte {
	return codec.Brotli.Append(dst, src, level)
}

// WriteBrotli is [WriteBrotliLevel] at the default level.
func WriteBrotli(w io.Writer, p []byte) (int, error) {
	return WriteBrotliLevel(w, p, CompressBrotliDefaultCompression)
}

// WriteBrotliLevel writes p to w as one whole brotli stream. On success it returns len(p).
func WriteBrotliLevel(w io.Writer, p []byte, level int) (int, error) {
	return writeEncoded(codec.Brotli, w, p, level)
}

// AppendZstdBytes appends src to dst, compressed with zstd at the default level.
func AppendZstdBytes(dst, src []byte) []byte {
	return AppendZstdBytesLevel(dst, src, CompressZstdDefault)
}

// AppendZstdBytesLevel appends src to dst, compressed with zstd at level.
func AppendZstdBytesLevel(dst, src []byte, level int) []byte {
	return codec.Zstd.Append(dst, src, level)
}

// WriteZstdLevel writes p to w as one whole zstd stream. On success it returns len(p).
func WriteZstdLevel(w io.Writer, p []byte, level int) (int, error) {
	return writeEncoded(codec.Zstd, w, p, level)
}

func writeEncoded(c codec.Coding, w io.Writer, p []byte, level int) (int, error) {
	zw := c.NewWriter(w, level)
	if _, err := zw.Write(p); err != nil {
		zw.Abort()
		return 0, err
	}
	if err := zw.Close(); err != nil {
		return 0, err
	}
	return len(p), nil
}

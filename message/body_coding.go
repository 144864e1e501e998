package message

import (
	"errors"

	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// ErrContentEncodingUnsupported is the error for a Content-Encoding other than gzip, deflate, br and zstd.
var ErrContentEncodingUnsupported = errors.New("brisk: unsupported content-encoding")

// BodyGunzip returns the body decompressed from gzip, in new memory. More than 256 MB is ErrBodyTooLarge.
func (c *content) BodyGunzip() ([]byte, error) { return c.decode(codec.Gzip, codec.DefaultLimit) }

// BodyGunzipWithLimit is BodyGunzip with a limit of maxBodySize, or none if that is not positive.
func (c *content) BodyGunzipWithLimit(maxBodySize int) ([]byte, error) {
	return c.decode(codec.Gzip, maxBodySize)
}

// BodyInflate is BodyGunzip for deflate.
func (c *content) BodyInflate() ([]byte, error) { return c.decode(codec.Deflate, codec.DefaultLimit) }

// BodyInflateWithLimit is BodyGunzipWithLimit for deflate.
func (c *content) BodyInflateWithLimit(maxBodySize int) ([]byte, error) {
	return c.decode(codec.Deflate, maxBodySize)
}

// BodyUnbrotli is BodyGunzip for brotli.
func (c *content) BodyUnbrotli() ([]byte, error) { return c.decode(codec.Brotli, codec.DefaultLimit) }

// BodyUnbrotliWithLimit is BodyGunzipWithLimit for brotli.
func (c *content) BodyUnbrotliWithLimit(maxBodySize int) ([]byte, error) {
	return c.decode(codec.Brotli, maxBodySize)
}

// BodyUnzstd is BodyGunzip for zstd.
func (c *content) BodyUnzstd() ([]byte, error) { return c.decode(codec.Zstd, codec.DefaultLimit) }

// BodyUnzstdWithLimit is BodyGunzipWithLimit for zstd. The limit, rounded up to a multiple of 8 MB,
// also bounds the window that the data may ask for.
func (c *content) BodyUnzstdWithLimit(maxBodySize int) ([]byte, error) {
	return c.decode(codec.Zstd, maxBodySize)
}

func (c *content) decode(coding codec.Coding, limit int) ([]byte, error) {
	b := c.body()
	if err := b.Load(); err != nil {
		return nil, err
	}
	if coding == codec.Identity {
		return b.Lend(), nil
	}
	plain, err := coding.AppendDecoded(nil, b.Bytes(), limit)
	if err != nil {
		return nil, err
	}
	return plain, nil
}

func (c *content) decodeAsDeclared(h *fields.Header, limit int) ([]byte, error) {
	coding, err := declaredCoding(h)
	if err != nil {
		return nil, err
	}
	return c.decode(coding, limit)
}

// declaredCoding returns the compressed coding that Content-Encoding names, or Identity if there is no such field.
func declaredCoding(h *fields.Header) (codec.Coding, error) {
	token := mem.String(h.Codings())
	coding, _ := codec.Parse(token)
	if token != "" && (coding == codec.Identity || !fields.EqualFold(token, coding.String())) {
		return codec.Identity, ErrContentEncodingUnsupported
	}
	return coding, nil
}

// BodyUncompressed returns the body decompressed as its Content-Encoding says, or else as it is.
// More than 256 MB of output is ErrBodyTooLarge.
func (req *Request) BodyUncompressed() ([]byte, error) {
	return req.BodyUncompressedWithLimit(codec.DefaultLimit)
}

// BodyUncompressedWithLimit is BodyUncompressed with a limit of maxBodySize, or none if that is not positive.
// The limit does not apply to a body that is not compressed.
func (req *Request) BodyUncompressedWithLimit(maxBodySize int) ([]byte, error) {
	return req.decodeAsDeclared(&req.head().Header, maxBodySize)
}

// BodyUncompressed returns the body decompressed as its Content-Encoding says, or else as it is.
// More than 256 MB of output is ErrBodyTooLarge.
func (resp *Response) BodyUncompressed() ([]byte, error) {
	return resp.BodyUncompressedWithLimit(codec.DefaultLimit)
}

// BodyUncompressedWithLimit is BodyUncompressed with a limit of maxBodySize, or none if that is not positive.
// The limit does not apply to a body that is not compressed.
func (resp *Response) BodyUncompressedWithLimit(maxBodySize int) ([]byte, error) {
	return resp.decodeAsDeclared(&resp.head().Header, maxBodySize)
}

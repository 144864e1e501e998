package brisk

import (
	"bytes"
	"slices"

	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

// CompressHandler compresses what h answers with gzip, deflate or zstd: whichever the peer weighs highest,
// and of equals the first. A stream is compressed as it flows, and what it flushes goes out at once.
//
// It leaves alone a body under 200 bytes, a type that does not shrink, an answer to HEAD, a 204, 206 or 304,
// and a response with Content-Encoding or "Cache-Control: no-transform". Whatever it could compress gets
// "Vary: Accept-Encoding". What it does compress loses Accept-Ranges, and a strong ETag set by h turns weak.
func CompressHandler(h RequestHandler) RequestHandler {
	return CompressHandlerLevel(h, CompressDefaultCompression)
}

// CompressHandlerLevel is [CompressHandler] at a gzip level, from CompressBestSpeed to CompressBestCompression.
// For zstd it takes the nearest level.
func CompressHandlerLevel(h RequestHandler, level int) RequestHandler {
	return newCompressor(h, 0, level, codec.Gzip, codec.Deflate, codec.Zstd)
}

// CompressHandlerBrotliLevel is [CompressHandlerLevel] at otherLevel, with brotli at brotliLevel as first choice.
func CompressHandlerBrotliLevel(h RequestHandler, brotliLevel, otherLevel int) RequestHandler {
	return newCompressor(h, brotliLevel, otherLevel, codec.Brotli, codec.Gzip, codec.Deflate, codec.Zstd)
}

func newCompressor(h RequestHandler, brotliLevel, level int, offers ...codec.Coding) RequestHandler {
	levels := [codec.Count]int{codec.Gzip: level, codec.Deflate: level, codec.Brotli: brotliLevel, codec.Zstd: zstdLevel(level)}
	return func(ctx *RequestCtx) {
		// A tag from before h belongs to a caller, such as Fiber's middleware, that renews it itself.
		callerTagged := len(ctx.Response.Header.Peek(HeaderETag)) > 0
		h(ctx)
		if ctx.LastTimeoutErrorResponse() != nil {
			return // another goroutine may still be writing the response
		}
		head, body := msgstate.ResponseHeadOf(&ctx.Response.Header), &msgstate.Of(&ctx.Response).Body
		if !msgstate.Compressible(head, body) || forbidsTransform(&ctx.Response.Header) {
			return
		}
		coding := codec.Identity
		if !ctx.IsHead() && !ctx.Response.SkipBody {
			coding = codec.Negotiate(acceptEncoding(&ctx.Request.Header), offers...)
		}
		msgstate.Compress(head, body, coding, levels[coding])
		if coding != codec.Identity {
			ctx.Response.Header.Del(HeaderAcceptRanges) // a range would count in other bytes than these
			if !callerTagged {
				weakenETag(&ctx.Response.Header)
			}
		}
	}
}

func zstdLevel(gzipLevel int) int {
	switch gzipLevel {
	case CompressHuffmanOnly, CompressNoCompression, CompressBestSpeed, 2:
		return CompressZstdBestSpeed
	case 7, 8:
		return CompressZstdSpeedBetter
	case CompressBestCompression:
		return CompressZstdBestCompression
	default:
		return CompressZstdDefault
	}
}

func acceptEncoding(h *RequestHeader) []byte {
	lines := h.PeekAll(HeaderAcceptEncoding)
	if len(lines) == 1 {
		return lines[0]
	}
	return bytes.Join(lines, []byte(","))
}

func forbidsTransform(h *ResponseHeader) bool {
	return slices.ContainsFunc(h.PeekAll(HeaderCacheControl), func(line []byte) bool {
		return hasDirective(mem.String(line), "no-transform")
	})
}

// hasDirective searches a Cache-Control value, in whose quoted arguments a comma separates nothing.
func hasDirective(list, directive string) bool {
	for list != "" {
		var element string
		element, list = fields.CutUnquoted(list, ',')
		if fields.EqualFold(fields.TrimSpace(element), directive) {
			return true
		}
	}
	return false
}

// weakenETag withdraws a strong tag's promise of the very same bytes (RFC 9110, 8.8.1).
func weakenETag(h *ResponseHeader) {
	if tag := h.Peek(HeaderETag); len(tag) > 0 && tag[0] == '"' {
		weak := append(append(mem.Get(len(tag)+2), "W/"...), tag...)
		h.SetBytesV(HeaderETag, weak)
		mem.Put(weak)
	}
}

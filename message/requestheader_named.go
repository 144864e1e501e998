package message

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

func (h *RequestHeader) named(kind fields.Kind) []byte {
	if h.head().Verbatim {
		return h.Peek(kind.String())
	}
	return h.head().Fields.Last(kind)
}

// Host returns the Host field.
func (h *RequestHeader) Host() []byte { return h.named(fields.Host) }

// SetHost sets the Host field.
func (h *RequestHeader) SetHost(host string) { h.head().Put(fields.Host, host) }

// SetHostBytes is SetHost for bytes.
func (h *RequestHeader) SetHostBytes(host []byte) { h.SetHost(mem.String(host)) }

// UserAgent returns the User-Agent field.
func (h *RequestHeader) UserAgent() []byte { return h.named(fields.UserAgent) }

// SetUserAgent sets the User-Agent field.
func (h *RequestHeader) SetUserAgent(userAgent string) { h.head().Put(fields.UserAgent, userAgent) }

// SetUserAgentBytes is SetUserAgent for bytes.
func (h *RequestHeader) SetUserAgentBytes(userAgent []byte) { h.SetUserAgent(mem.String(userAgent)) }

// ContentType returns the Content-Type field.
func (h *RequestHeader) ContentType() []byte { return h.named(fields.ContentType) }

// Referer returns the Referer field.
func (h *RequestHeader) Referer() []byte { return h.Peek(HeaderReferer) }

// SetReferer sets the Referer field.
func (h *RequestHeader) SetReferer(referer string) { h.Set(HeaderReferer, referer) }

// SetRefererBytes is SetReferer for bytes.
func (h *RequestHeader) SetRefererBytes(referer []byte) { h.SetReferer(mem.String(referer)) }

// ContentEncoding returns the Content-Encoding field. Several lines are joined by commas.
func (h *RequestHeader) ContentEncoding() []byte { return h.head().Codings() }

// SetContentEncoding sets the Content-Encoding field.
func (h *RequestHeader) SetContentEncoding(contentEncoding string) {
	h.Set(HeaderContentEncoding, contentEncoding)
}

// SetContentEncodingBytes is SetContentEncoding for bytes.
func (h *RequestHeader) SetContentEncodingBytes(contentEncoding []byte) {
	h.SetContentEncoding(mem.String(contentEncoding))
}

// ContentLength returns the length of the body. It is -1 for a chunked body, and -2 for
// a request that was received with neither a length nor chunks, and so has no body.
func (h *RequestHeader) ContentLength() int {
	head := h.head()
	if head.Length == 0 && !head.Sized && (head.Unframed || head.Verbatim) {
		return fields.UntilClose
	}
	return head.Length
}

// SetContentLength sets the length of the body. A negative one makes the body chunked.
func (h *RequestHeader) SetContentLength(contentLength int) {
	head, length := h.head(), max(contentLength, fields.Chunked)
	if head.Verbatim && length >= 0 {
		head.Length, head.Sized = length, true // the field that the caller set keeps its place
		return
	}
	head.SetLength(length)
}

// SetByteRange sets the Range field to ask for the bytes from startPos to endPos, both included.
// A negative endPos means to the end, and a negative startPos means the last -startPos bytes.
func (h *RequestHeader) SetByteRange(startPos, endPos int) {
	text := append(make([]byte, 0, 64), "bytes="...)
	text = strconv.AppendInt(text, int64(startPos), 10)
	if startPos >= 0 {
		text = append(text, '-')
		if endPos >= 0 {
			text = AppendUint(text, endPos)
		}
	}
	h.Set(HeaderRange, mem.String(text))
}

// HasAcceptEncoding reports whether the Accept-Encoding field lists the given coding, other than with a quality of zero.
func (h *RequestHeader) HasAcceptEncoding(acceptEncoding string) bool {
	list := mem.String(h.head().Joined(fields.Other, HeaderAcceptEncoding))
	for size := len(acceptEncoding); size > 0 && len(list) >= size; {
		list = fields.TrimSpace(list)
		end := strings.IndexByte(list, ',')
		if end < 0 {
			end = len(list)
		}
		if end >= size && fields.EqualFold(list[:size], acceptEncoding) {
			if rest := fields.TrimSpace(list[size:end]); rest == "" || rest[0] == ';' && !hasZeroQuality(rest[1:]) {
				return true
			}
		}
		list = list[min(end+1, len(list)):]
	}
	return false
}

// HasAcceptEncodingBytes is HasAcceptEncoding for bytes.
func (h *RequestHeader) HasAcceptEncodingBytes(acceptEncoding []byte) bool {
	return h.HasAcceptEncoding(mem.String(acceptEncoding))
}

func hasZeroQuality(params string) bool {
	for param := range strings.SplitSeq(params, ";") {
		if name, value, _ := strings.Cut(fields.TrimSpace(param), "="); name == "q" || name == "Q" {
			return value == "0" || strings.TrimRight(value, "0") == "0."
		}
	}
	return false
}

// MultipartFormBoundary returns the boundary in a Content-Type of multipart/form-data, or nil.
func (h *RequestHeader) MultipartFormBoundary() []byte {
	mediaType, params, _ := bytes.Cut(h.ContentType(), []byte(";"))
	if !fields.EqualFold(fields.TrimSpace(mem.String(mediaType)), "multipart/form-data") {
		return nil
	}
	for len(params) > 0 {
		param, rest := fields.CutUnquoted(mem.String(params), ';')
		if name, value, _ := cutCookiePair(params[:len(param)]); fields.EqualFold(mem.String(name), "boundary") {
			return value
		}
		params = params[len(params)-len(rest):]
	}
	return nil
}

// SetMultipartFormBoundary sets the Content-Type to multipart/form-data with the given boundary.
func (h *RequestHeader) SetMultipartFormBoundary(boundary string) {
	text := append(make([]byte, 0, 128), "multipart/form-data; boundary="...)
	h.SetContentTypeBytes(append(text, boundary...))
}

// SetMultipartFormBoundaryBytes is SetMultipartFormBoundary for bytes.
func (h *RequestHeader) SetMultipartFormBoundaryBytes(boundary []byte) {
	h.SetMultipartFormBoundary(mem.String(boundary))
}

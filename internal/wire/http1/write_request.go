package http1

import (
	"strconv"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/wire/fields"
)

// AppendRequestHead appends the request line, the fields and the empty line.
// The framing comes from h.Length and h.Close, never from the list of fields, so the two cannot disagree.
// A length of zero is written only if it was stated.
func AppendRequestHead(dst []byte, h *fields.RequestHeader) []byte {
	dst = appendRequestLine(dst, h)
	if h.Verbatim {
		return appendVerbatim(dst, &h.Header)
	}
	list := &h.Fields
	if agent := list.Last(fields.UserAgent); len(agent) > 0 {
		dst = appendValue(append(dst, "User-Agent: "...), agent)
	}
	if host := list.Last(fields.Host); len(host) > 0 {
		dst = appendValue(append(dst, "Host: "...), host)
	}
	if len(list.Last(fields.ContentType)) > 0 {
		dst = appendSlot(dst, list, fields.ContentType)
	} else if h.Length > 0 && !h.NoContentType {
		dst = append(dst, "Content-Type: "+fields.DefaultRequestType+"\r\n"...)
	}
	if h.StatesLength() {
		dst = appendLength(dst, h.Length)
	}
	if chunked := h.Length == fields.Chunked; chunked || list.Kinds()&^fields.RequestSlots != 0 || h.HasTrailers() {
		dst = appendListed(dst, &h.Header, fields.RequestSlots, chunked)
	}
	if len(h.Cookies()) > 0 {
		dst = append(h.AppendCookies(append(dst, "Cookie: "...)), "\r\n"...)
	}
	return appendHeadEnd(dst, &h.Header)
}

// appendRequestLine keeps the line to three words, whatever the method and the target hold.
func appendRequestLine(dst []byte, h *fields.RequestHeader) []byte {
	if len(h.Method) == 0 {
		dst = append(dst, "GET "...)
	} else {
		dst = append(dst, h.Method...)
		fields.MakeToken(dst[len(dst)-len(h.Method):])
		dst = append(dst, ' ')
	}
	dst = AppendTarget(dst, h.Target)
	if len(h.Protocol) == 0 {
		return append(dst, " HTTP/1.1\r\n"...)
	}
	return append(appendProtocol(append(dst, ' '), &h.Header), "\r\n"...)
}

// AppendTarget appends a request target, with its spaces and control characters encoded.
func AppendTarget(dst, target []byte) []byte {
	if len(target) == 0 {
		return append(dst, '/')
	}
	for {
		i := skipText(target, 0, ' '+1)
		dst = append(dst, target[:i]...)
		if i == len(target) {
			return dst
		}
		dst, target = bytesconv.AppendEscape(dst, target[i]), target[i+1:]
	}
}

// IsOneWord reports whether b has no space and no control character.
func IsOneWord(b []byte) bool { return skipText(b, 0, ' '+1) == len(b) }

// appendVerbatim appends the fields as the user named and ordered them. It adds only the framing that a body needs.
func appendVerbatim(dst []byte, h *fields.Header) []byte {
	trailerNames := h.TrailerNames()
	framed := false
	for i := range h.Fields.All {
		switch f := &h.Fields.All[i]; {
		case f.Kind == fields.ContentLength && h.Length >= 0 && !framed:
			dst = append(strconv.AppendInt(append(append(dst, f.Name...), ": "...), int64(h.Length), 10), "\r\n"...)
			framed = true
		case f.Kind == fields.TransferEncoding && h.Length == fields.Chunked && !framed:
			dst = append(append(dst, f.Name...), ": chunked\r\n"...)
			framed = true
		case f.Kind != fields.TransferEncoding && !fields.RequestSlots.Has(f.Kind) && h.Listed(f):
			dst = appendSpelled(dst, h, f)
		}
	}
	if !framed && h.Length > 0 {
		dst = appendLength(dst, h.Length)
	} else if !framed && h.Length == fields.Chunked {
		dst = append(dst, chunkedLine...)
	}
	if len(trailerNames) > 0 {
		dst = append(h.AppendTrailerNames(append(dst, "Trailer: "...)), "\r\n"...)
	}
	return append(dst, "\r\n"...)
}

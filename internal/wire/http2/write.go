package http2

import (
	"strings"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

// SendResponse sends the final header of s, with the fields and defaults that HTTP/1.1 would send, less those
// that concern a connection. date stands in for a missing Date. The status must be zero or from 200 to 999.
// There is a content-length if h.StatesLength. With end no body follows.
func (c *Conn) SendResponse(s *Stream, h *fields.ResponseHeader, date []byte, end bool) {
	if !s.sending {
		return
	}
	start := c.beginBlock(s, end)
	c.Out = c.encoder.response(appendStatus(c.Out, max(h.Status, 200)), h, date)
	c.endBlock(s, start, end)
}

// response appends the fields that follow the status.
func (e *encoder) response(dst []byte, h *fields.ResponseHeader, date []byte) []byte {
	list := &h.Fields
	dst = e.optional(dst, "server", h.Server())
	if list.Has(fields.Date) {
		dst = e.optional(dst, "date", list.Last(fields.Date))
	} else if !h.NoDate {
		dst = e.optional(dst, "date", date)
	}
	if contentType := h.SentContentType(); contentType != "" {
		dst = e.field(dst, "content-type", contentType)
	}
	if stated := h.StatesLength() && !h.Bodiless(); stated && e.qpack {
		dst = appendQPACKNumber(dst, "content-length", h.Length)
	} else if stated {
		dst = appendNumber(dst, indexContentLength, h.Length)
	}
	const placed = 1<<fields.Server | 1<<fields.Date | 1<<fields.ContentType
	if list.Kinds()&^placed != 0 || h.HasTrailers() {
		dst = e.listed(dst, &h.Header, placed)
	}
	return dst
}

// SendInterim sends a response with a status from 100 to 199, and the fields that have the given name, or all if that is empty (8.1).
func (c *Conn) SendInterim(s *Stream, status int, all []fields.Field, name string) {
	if !s.sending {
		return
	}
	start := c.beginBlock(s, false)
	c.Out = appendStatus(c.Out, status)
	for i := range all {
		if f := &all[i]; name == "" || f.Is(name) {
			c.Out = c.encoder.field(c.Out, mem.String(f.Name), mem.String(f.Value))
		}
	}
	c.endBlock(s, start, false)
}

// SendTrailers ends s with the trailers of h, in the order of their announcement, if it has any (8.1).
func (c *Conn) SendTrailers(s *Stream, h *fields.Header) {
	if len(h.Trailers.All) == 0 || !s.sending {
		c.SendData(s, nil, true)
		return
	}
	start := c.beginBlock(s, true)
	c.Out = c.encoder.trailers(c.Out, h)
	c.endBlock(s, start, true)
}

func (e *encoder) trailers(dst []byte, h *fields.Header) []byte {
	for _, announced := range h.TrailerNames() {
		for value := range h.TrailerValues(mem.String(announced.Name)) {
			dst = e.field(dst, mem.String(announced.Name), mem.String(value))
		}
	}
	return dst
}

// Spent reports whether a client can never open another stream.
func (c *Conn) Spent() bool {
	return c.gotGoAway || c.failure != nil || c.lastID > MaxStreamID-2 || c.lastServed != MaxStreamID
}

// CanOpen reports whether a client may call SendRequest now (5.1.2).
func (c *Conn) CanOpen() bool { return len(c.streams) < c.Peer.MaxStreams && !c.Spent() }

// SendRequest opens s with a request, if CanOpen. It has the fields and defaults that HTTP/1.1 would send, less
// those that concern a connection, with Host as :authority. There is a content-length if h.StatesLength.
// With end no body follows.
func (c *Conn) SendRequest(s *Stream, h *fields.RequestHeader, scheme string, end bool) {
	c.lastID = (c.lastID + 1) | 1 // 5.1.1
	c.open(s, c.lastID)
	s.bodiless = string(h.Method) == "HEAD"
	start, e, list := c.beginBlock(s, end), &c.encoder, &h.Fields
	dst := e.requestLine(c.Out, h, scheme)
	placed := fields.Kinds(1 << fields.Host)
	if h.Verbatim {
		placed = fields.RequestSlots
	} else if h.Length > 0 && !h.NoContentType && len(list.Last(fields.ContentType)) == 0 {
		dst = e.field(dst, "content-type", fields.DefaultRequestType)
	}
	if h.StatesLength() {
		dst = appendNumber(dst, indexContentLength, h.Length)
	}
	dst = e.listed(dst, &h.Header, placed)
	if len(h.Cookies()) > 0 && !h.Verbatim {
		h.Scratch().Text = h.AppendCookies(h.Scratch().Text[:0])
		dst = e.cookies(dst, mem.String(h.Scratch().Text))
	}
	c.Out = dst
	c.endBlock(s, start, end)
}

// requestLine appends the pseudo-header fields of a request (8.3.1, 8.5).
func (e *encoder) requestLine(dst []byte, h *fields.RequestHeader, scheme string) []byte {
	method, host := mem.String(h.Method), h.Fields.Last(fields.Host)
	if own := h.Get(&h.Fields, fields.Other, "Host"); h.Verbatim && own != nil {
		host = own
	}
	if method == "" {
		method = "GET"
	} else if !validValue(roleMethod, h.Method) {
		token := []byte(method)
		fields.MakeToken(token)
		method = string(token)
	}
	dst = e.field(dst, ":method", method)
	if method == "CONNECT" {
		if validAuthority(h.Target) {
			host = h.Target
		}
		return e.optional(dst, ":authority", host)
	}
	dst = e.optional(e.field(dst, ":scheme", scheme), ":authority", host)
	target := h.Target
	if !validValue(rolePath, target) {
		target = http1.AppendTarget(nil, target)
	}
	return appendText(appendInteger(dst, notIndexing, 4, indexPath), mem.String(target))
}

func (e *encoder) optional(dst []byte, name string, value []byte) []byte {
	if len(value) == 0 {
		return dst
	}
	return e.field(dst, name, mem.String(value))
}

// listed appends the fields of h but for those of the placed kinds, and then the Trailer field.
func (e *encoder) listed(dst []byte, h *fields.Header, placed fields.Kinds) []byte {
	trailerNames := h.TrailerNames()
	placed |= 1<<fields.Connection | 1<<fields.ContentLength | 1<<fields.TransferEncoding | 1<<fields.Trailer
	for i := range h.Fields.All {
		switch f := &h.Fields.All[i]; {
		case placed.Has(f.Kind):
		case f.Kind == fields.Cookie:
			dst = e.cookies(dst, mem.String(f.Value))
		case f.Kind == fields.Other && placed.Has(fields.Host) && fields.KindOf(mem.String(f.Name)) == fields.Host: // Verbatim
		default:
			dst = e.field(dst, mem.String(f.Name), mem.String(f.Value))
		}
	}
	if len(trailerNames) > 0 {
		h.Scratch().Text = h.AppendTrailerNames(h.Scratch().Text[:0])
		dst = e.field(dst, "trailer", mem.String(h.Scratch().Text))
	}
	return dst
}

// cookies appends a field for each pair, so that one that changes leaves the others in the table (8.2.3).
func (e *encoder) cookies(dst []byte, pairs string) []byte {
	for pair := range strings.SplitSeq(pairs, "; ") {
		dst = e.field(dst, "cookie", pair)
	}
	return dst
}

package http2

import (
	"slices"
	"strconv"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

var protocol = slices.Clip([]byte(fields.ProtocolHTTP2))

// Accept opens s for an EventRequest, and decodes the request into h, which must be clear.
// A body of unknown size has the Length fields.Chunked.
//
// A *ConnError is as for Receive, and s stays closed. With any other error s is open, so that the request can be
// answered: an *errs.SmallBufferError for a header over the limit, or a *StreamError, whose code should then reset s.
func (c *Conn) Accept(s *Stream, h *fields.RequestHeader) error {
	var got section
	err := c.decodeBlock(&h.Header, &h.Fields, &got)
	if fatal, ok := err.(*ConnError); ok {
		return c.Abort(fatal)
	}
	c.open(s, c.block.stream)
	s.hasHeader, s.receiving = true, !c.block.end
	h.Method, h.Target, h.Raw, h.Protocol, h.HTTP2 = got.pseudo[roleMethod], got.pseudo[rolePath], got.raw, protocol, true
	if err == nil {
		err = c.checkRequest(s, h, &got)
	}
	if err != nil {
		c.charge(heavyCost)
	}
	return err
}

func (c *Conn) checkRequest(s *Stream, h *fields.RequestHeader, got *section) error {
	if c.block.selfDependent {
		return malformed(selfDependent)
	}
	if string(h.Method) == "CONNECT" && c.own.WebSockets && fields.EqualFold(mem.String(got.pseudo[roleProtocol]), "websocket") { // RFC 8441, 4
		s.webSocket, got.seen = true, got.seen&^(1<<roleProtocol)
	}
	if err := checkRequestFields(h, got, s.webSocket); err != nil {
		return err
	}
	if s.webSocket { // its DATA frames are no content, so no length applies (RFC 9110, 9.3.6)
		h.Fields.Remove(fields.ContentLength)
	}
	return c.readLength(s, &h.Header, false)
}

// checkRequestFields takes an extended CONNECT to need the fields of any other method.
func checkRequestFields(h *fields.RequestHeader, got *section, extended bool) error {
	const usual, tunnel = 1<<roleMethod | 1<<roleScheme | 1<<rolePath, 1<<roleMethod | 1<<roleAuthority
	switch connect := string(h.Method) == "CONNECT" && !extended; {
	case got.fault != "":
		return malformed(got.fault)
	case connect && got.seen == tunnel: // 8.5
		h.Target = got.pseudo[roleAuthority]
	case connect || got.seen&^(1<<roleAuthority) != usual: // 8.3.1
		return malformed("missing or misplaced pseudo-header")
	case h.Target[0] != '/' && !got.unvetted && (string(h.Target) != "*" || string(h.Method) != "OPTIONS"):
		return malformed("invalid request target")
	}
	if err := checkHost(&h.Fields, got.pseudo[roleAuthority], got.unvetted); err != nil {
		return err
	}
	if h.Fields.Repeats(fields.ContentType) && !got.unvetted && h.Fields.Differs(fields.ContentType) {
		return malformed("conflicting content-type headers") // as over HTTP/1.1
	}
	if h.Fields.Repeats(fields.Cookie) {
		joinCookies(&h.Header)
	}
	if h.Fields.Repeats(fields.ContentLength) {
		return malformed("more than one content-length")
	}
	return nil
}

// validAuthority allows no userinfo (8.3.1).
func validAuthority(host []byte) bool { return len(host) > 0 && http1.ValidHost(host) }

// checkHost wants one host, however it is named (8.3.1).
func checkHost(list *fields.List, authority []byte, unvetted bool) error {
	switch host := list.Last(fields.Host); {
	case list.Repeats(fields.Host):
		return malformed("more than one host")
	case authority == nil && !unvetted && !validAuthority(host):
		return malformed("missing or invalid host")
	case authority != nil && string(host) != string(authority) && !fields.EqualFold(mem.String(host), mem.String(authority)):
		return malformed("host differs from :authority")
	}
	return nil
}

// joinCookies makes one field of the crumbs (8.2.3).
func joinCookies(h *fields.Header) {
	size := 0
	for i := range h.Fields.All {
		if f := &h.Fields.All[i]; f.Kind == fields.Cookie {
			size += len(f.Value) + len("; ")
		}
	}
	joined := h.Arena.Room(size)
	var name []byte
	h.Fields.RemoveFunc(func(f *fields.Field) bool {
		if f.Kind == fields.Cookie && len(f.Value) > 0 {
			name, joined = f.Name, append(append(joined, f.Value...), "; "...)
		}
		return f.Kind == fields.Cookie
	})
	if name != nil {
		h.Fields.Append(fields.Cookie, name, h.Arena.Keep(joined[:len(joined)-len("; ")]))
	}
}

// readLength sets h.Length, and what s expects of its DATA frames (8.1.1).
func (c *Conn) readLength(s *Stream, h *fields.Header, bodiless bool) error {
	switch {
	case h.Fields.Has(fields.ContentLength):
		if err := parseLength(h); err != nil {
			return err
		}
		s.remaining = h.Length
	case c.block.end || bodiless:
		h.Unframed = true
	default:
		h.Length = fields.Chunked
	}
	if bodiless {
		s.remaining = 0
	}
	return s.count(0, c.block.end)
}

func parseLength(h *fields.Header) error {
	n, err := strconv.ParseUint(mem.String(h.Fields.First(fields.ContentLength)), 10, strconv.IntSize-1)
	if err != nil || h.Fields.Repeats(fields.ContentLength) && h.Fields.Differs(fields.ContentLength) {
		return malformed("invalid content-length")
	}
	h.Length, h.Sized = int(n), true
	return nil
}

// ReadResponse decodes the header of an EventResponse into h, which must be clear. After a status below 200
// another is due, and the driver limits how many. A body of unknown size has the Length fields.Chunked; there is none unless s is still Receiving.
// A *ConnError is as for Receive. After any other error s has been reset.
func (c *Conn) ReadResponse(s *Stream, h *fields.ResponseHeader) error {
	var got section
	err := c.decodeBlock(&h.Header, &h.Fields, &got)
	h.Raw, h.Protocol, h.HTTP2 = got.raw, protocol, true
	if err == nil {
		err = c.checkResponse(s, h, &got)
	}
	if err != nil {
		return c.fail(s, err)
	}
	s.hasHeader = h.Status >= 200
	if s.hasHeader && c.block.end {
		c.endReceiving(s)
	}
	return nil
}

func (c *Conn) checkResponse(s *Stream, h *fields.ResponseHeader, got *section) error {
	digits := got.pseudo[roleStatus]
	switch {
	case got.fault != "":
		return malformed(got.fault)
	case got.seen != 1<<roleStatus: // 8.3.2
		return malformed("missing or misplaced pseudo-header")
	}
	status, err := strconv.ParseUint(mem.String(digits), 10, 16)
	h.Status = int(status)
	switch {
	case err != nil || len(digits) != 3 || status < 100 || status == 101: // 8.6
		return malformed("invalid status")
	case status >= 200:
		return c.readLength(s, &h.Header, s.bodiless || h.Bodiless())
	case c.block.end: // 8.1
		return malformed("an interim response ends the stream")
	}
	return nil
}

// ReadTrailers adds the fields of an EventTrailers that may trail to h.Trailers, which ends the peer's message.
// A *ConnError is as for Receive. After any other error s has been reset, and h has no trailers.
func (c *Conn) ReadTrailers(s *Stream, h *fields.Header) error {
	var got section
	err := c.decodeBlock(h, &h.Trailers, &got)
	if err == nil {
		err = checkTrailers(h, &got)
	}
	if err == nil {
		err = s.count(0, true)
	}
	if err != nil {
		h.Trailers.Reset()
		return c.fail(s, err)
	}
	c.endReceiving(s)
	return nil
}

// checkTrailers also drops the fields that may not trail.
func checkTrailers(h *fields.Header, got *section) error {
	switch {
	case got.fault != "":
		return malformed(got.fault)
	case got.seen != 0: // 8.1
		return malformed("pseudo-header among the trailers")
	}
	h.Trailers.RemoveFunc(func(f *fields.Field) bool { return !fields.MayTrail(mem.String(f.Name)) })
	return nil
}

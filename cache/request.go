package cache

import (
	"cmp"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// A request is what the cache needs to know of a GET or a HEAD.
type request struct {
	directives
	head *fields.RequestHeader

	isHead      bool
	authorized  bool
	cookies     bool
	conditional bool // it has If-None-Match or If-Modified-Since
	ranged      bool
	rerouted    bool // it has one of routingNames, or an unusual spelling of its host
	bypass      bool // it is for the handler alone
}

// read fills in r, in one pass over the fields.
func (r *request) read(h *fields.RequestHeader) {
	r.head = h
	r.cookies = h.Fields.Has(fields.Cookie) || len(h.Cookies()) > 0
	r.bypass = h.Length > 0 || h.Length == fields.Chunked // a body could change the answer, and is not in the key
	for i := range h.Fields.All {
		switch f := &h.Fields.All[i]; {
		case f.Kind == fields.Connection: // a proxy drops the fields that it names, though they may be in the key
			value := mem.String(f.Value)
			r.bypass = r.bypass || !fields.EqualFold(value, "keep-alive") && !namesNoField(value)
		case f.Kind == fields.Host:
			r.rerouted = r.rerouted || isRespelled(mem.String(f.Value))
		case f.Kind == fields.Other && len(f.Name) > 0:
			r.note(f)
		}
	}
	r.bypass = r.bypass || r.has(noStore)
}

func (r *request) note(f *fields.Field) {
	switch f.Name[0] | 0x20 {
	case 'a':
		r.authorized = r.authorized || f.Is(brisk.HeaderAuthorization)
		r.bypass = r.bypass || f.Is(brisk.HeaderAccept) && fields.HasPrefixFold(mem.String(f.Value), "text/event-stream")
	case 'c':
		if f.Is(brisk.HeaderCacheControl) {
			r.parse(mem.String(f.Value))
		}
	case 'i':
		r.conditional = r.conditional || isValidation(f)
		r.bypass = r.bypass || f.Is(brisk.HeaderIfMatch) || f.Is(brisk.HeaderIfUnmodifiedSince) // RFC 9111, 4.3.2
	case 'r':
		r.ranged = r.ranged || f.Is(brisk.HeaderRange)
	case 'u':
		r.bypass = r.bypass || f.Is(brisk.HeaderUpgrade) && !fields.EqualFold(mem.String(f.Value), "h2c")
	case 'f', 'x':
		r.rerouted = r.rerouted || isRouting(f)
	}
}

func isValidation(f *fields.Field) bool {
	return f.Is(brisk.HeaderIfNoneMatch) || f.Is(brisk.HeaderIfModifiedSince)
}

// namesNoField reports whether a Connection field lists only what is hop-by-hop anyway.
func namesNoField(connection string) bool {
	for name := range strings.SplitSeq(connection, ",") {
		if name = fields.TrimSpace(name); name != "" && !fields.HasToken("close,keep-alive,TE,Upgrade,HTTP2-Settings", name) {
			return false
		}
	}
	return true
}

var hostBytes = bytesconv.SetOf(bytesconv.Alphanumeric + "-._~:[]")

// appendKey appends the URL by which responses are stored. The target stays as it is, since a handler may tell
// spellings apart. It reports false for a host or a target with which two requests could get the same key.
func appendKey(dst []byte, secure bool, host, target string) (key []byte, ok bool) {
	scheme, port := "http://", ":80"
	if secure {
		scheme, port = "https://", ":443"
	}
	dst = append(dst, scheme...)
	start := len(dst)
	dst = append(dst, strings.TrimSuffix(host, port)...)
	for i, c := range dst[start:] {
		if c-'A' < 26 {
			dst[start+i] = c | 0x20
		}
	}
	return append(dst, target...), hostBytes.HasAll(mem.Bytes(host)) && strings.HasPrefix(target, "/")
}

// isRespelled reports whether appendKey may change host. A handler may copy it into links, or fail to know it,
// so the response is purged with the others for the URL but not shared with them.
func isRespelled(host string) bool {
	for i := range len(host) {
		if host[i]-'A' < 26 {
			return true
		}
	}
	return strings.HasSuffix(host, ":80") || strings.HasSuffix(host, ":443")
}

// keyOf returns the key of a request, in memory that lasts as long as its header.
func keyOf(ctx *brisk.RequestCtx, h *fields.RequestHeader) (key string, ok bool) {
	host, target := mem.String(h.Fields.First(fields.Host)), cmp.Or(mem.String(h.Target), "/")
	text, ok := appendKey(h.Arena.Room(len("https://")+len(host)+len(target)), ctx.IsTLS(), host, target)
	return mem.String(h.Arena.Keep(text)), ok && !h.Fields.Repeats(fields.Host)
}

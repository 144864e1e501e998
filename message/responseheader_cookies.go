package message

import (
	"bytes"
	"cmp"
	"iter"
	"strings"

	"github.com/brisk/brisk/hook"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

func setsCookie(f *fields.Field, name string) bool {
	return f.Kind == fields.SetCookie && string(setCookieName(f.Value)) == fields.TrimSpace(name)
}

// findCookie prefers the field that a loop over Cookies is at. Middleware that encrypts cookies looks each
// up by its name there, and would otherwise miss the second of two with one name.
func (h *ResponseHeader) findCookie(name string) *fields.Field {
	head := h.head()
	list := head.Fields.All
	if head.Fields.Repeats(fields.SetCookie) {
		if i := head.Scratch().Visited - 1; uint(i) < uint(len(list)) && setsCookie(&list[i], name) {
			return &list[i]
		}
	}
	for i := range list {
		if f := &list[i]; setsCookie(f, name) {
			return f
		}
	}
	return nil
}

// A cookieScope is what, besides its name, tells one cookie from another in a client (RFC 6265, 5.3).
type cookieScope struct {
	domain, path string // parts of a Set-Cookie value
	partitioned  bool
}

func scopeOf(field []byte) (scope cookieScope) {
	for _, _, rest := cutCookiePair(field); len(rest) > 0; {
		var name, value []byte
		switch name, value, rest = cutCookiePair(rest); {
		case fields.EqualFold(mem.String(name), "domain"):
			scope.domain = strings.TrimPrefix(mem.String(value), ".")
		case fields.EqualFold(mem.String(name), "path"):
			scope.path = mem.String(value)
		case len(name) == 0 && fields.EqualFold(mem.String(value), "partitioned"):
			scope.partitioned = true
		}
	}
	return scope
}

func (s cookieScope) equal(other cookieScope) bool {
	return s.path == other.path && s.partitioned == other.partitioned && fields.EqualFold(s.domain, other.domain)
}

// completes reports whether s only adds to what earlier states.
func (s cookieScope) completes(earlier cookieScope) bool {
	return s.equal(cookieScope{cmp.Or(earlier.domain, s.domain), cmp.Or(earlier.path, s.path), earlier.partitioned || s.partitioned})
}

// replacedBy returns the field whose place the Set-Cookie value text takes, or nil.
func (h *ResponseHeader) replacedBy(text []byte) (amended *fields.Field) {
	name, value, _ := cutCookiePair(text)
	list := h.head().Fields.All
	for i := range list {
		f := &list[i]
		if !setsCookie(f, mem.String(name)) {
			continue
		}
		_, earlierValue, _ := cutCookiePair(f.Value)
		if earlier, scope := scopeOf(f.Value), scopeOf(text); scope.equal(earlier) {
			return f
		} else if scope.completes(earlier) && bytes.Equal(value, earlierValue) {
			amended = f
		}
	}
	return amended
}

// SetCookie adds a Set-Cookie field, or replaces the one for the same name, domain, path and partitioning.
// It also replaces one with the same value that only lacks some of those, so a cookie can be read, amended and
// set again. To move a cookie to another path or domain, call DelCookie first. It keeps nothing of cookie.
func (h *ResponseHeader) SetCookie(cookie *Cookie) {
	head := h.head()
	text := cookie.AppendBytes(h.scratch())
	head.Scratch().Text = text
	if f := h.replacedBy(text); f != nil {
		head.Replace(&f.Value, mem.String(text))
	} else {
		h.AddBytesV(HeaderSetCookie, text)
	}
}

// Cookie fills cookie from the first Set-Cookie field for its name, and reports whether there is one.
func (h *ResponseHeader) Cookie(cookie *Cookie) bool {
	f := h.findCookie(mem.String(cookie.Key()))
	if f != nil {
		_ = cookie.ParseBytes(f.Value) // a malformed one is found all the same, and leaves cookie empty
	}
	return f != nil
}

// PeekCookie returns the whole of the first Set-Cookie field for the given name, or nil.
func (h *ResponseHeader) PeekCookie(key string) []byte {
	if f := h.findCookie(key); f != nil {
		return f.Value
	}
	return nil
}

// DelCookie removes the Set-Cookie fields for the given name. To make the client drop a cookie, use DelClientCookie.
func (h *ResponseHeader) DelCookie(key string) {
	h.head().Fields.RemoveFunc(func(f *fields.Field) bool { return setsCookie(f, key) })
}

// DelCookieBytes is DelCookie for bytes.
func (h *ResponseHeader) DelCookieBytes(key []byte) { h.DelCookie(mem.String(key)) }

// DelAllCookies removes every Set-Cookie field.
func (h *ResponseHeader) DelAllCookies() { h.head().Fields.Remove(fields.SetCookie) }

// DelClientCookie tells the client to drop the named cookie. For one that has a domain or a path,
// call SetCookie instead, with the same ones and CookieExpireDelete as the expiry time.
func (h *ResponseHeader) DelClientCookie(key string) {
	h.DelCookie(key)
	cookie := AcquireCookie()
	cookie.SetKey(key)
	cookie.SetExpire(hook.Value(&CookieExpireDelete))
	h.SetCookie(cookie)
	ReleaseCookie(cookie)
}

// DelClientCookieBytes is DelClientCookie for bytes.
func (h *ResponseHeader) DelClientCookieBytes(key []byte) { h.DelClientCookie(mem.String(key)) }

// Cookies yields the name of each cookie with its whole Set-Cookie field, which Cookie.ParseBytes reads.
// Inside the loop, Cookie and PeekCookie find that field by its name, and SetCookie may replace it.
// The loop must not change h otherwise.
func (h *ResponseHeader) Cookies() iter.Seq2[[]byte, []byte] {
	return func(yield visitor) { h.visitCookies(yield) }
}

func (h *ResponseHeader) visitCookies(yield visitor) {
	head, visited := h.head(), new(int)
	if head.Fields.Repeats(fields.SetCookie) {
		visited = &head.Scratch().Visited
	}
	defer func(outer int) { *visited = outer }(*visited)
	list := head.Fields.All
	for i := range list {
		if f := &list[i]; f.Kind == fields.SetCookie {
			if *visited = i + 1; !yield(setCookieName(f.Value), f.Value) {
				return
			}
		}
	}
}

// VisitAllCookie calls f with each cookie that Cookies yields.
func (h *ResponseHeader) VisitAllCookie(f func(key, value []byte)) { h.Cookies()(always(f)) }

func (h *ResponseHeader) joinedCookies() []byte {
	if !h.head().Fields.Has(fields.SetCookie) {
		return nil
	}
	text := h.scratch()
	for _, cookie := range h.Cookies() {
		text = append(append(text, cookie...), "; "...)
	}
	return h.head().Show(text[:len(text)-len("; ")])
}

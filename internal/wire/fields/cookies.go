package fields

import (
	"bytes"
	"slices"

	"github.com/brisk/brisk/internal/bytesconv"
)

// A CookiePair is one part of a request's Cookie field. It is written as it came until it is changed,
// so that reading or changing one cookie does nothing to the others. Its bytes live in the header's arena.
type CookiePair struct {
	Name, Value []byte
	Text        []byte // all that stood between the semicolons; empty if the pair was set by name
	Follows     bool   // Text came after a semicolon, and so starts with whatever blanks were there
	Hidden      bool   // it is empty or malformed: it is written, but no lookup returns it
}

// Cookies returns the pairs that were taken out of the Cookie fields, or set one by one.
func (h *RequestHeader) Cookies() []CookiePair {
	if h.rare == nil {
		return nil
	}
	return h.rare.cookies
}

// SplitCookies has split append the pairs of each Cookie field to Cookies, removes the fields, and returns the pairs.
func (h *RequestHeader) SplitCookies(split func(pairs []CookiePair, field []byte) []CookiePair) *[]CookiePair {
	r := h.needRare()
	if h.Fields.Has(Cookie) {
		for i := range h.Fields.All {
			if f := &h.Fields.All[i]; f.Kind == Cookie {
				r.cookies = split(r.cookies, f.Value)
			}
		}
		h.Fields.Remove(Cookie)
	}
	return &r.cookies
}

// RemoveCookies deletes those of Cookies that drop picks, and the empty ones, which would leave stray semicolons.
func (h *RequestHeader) RemoveCookies(drop func(CookiePair) bool) {
	if r := h.rare; r != nil {
		r.cookies = slices.DeleteFunc(r.cookies, func(pair CookiePair) bool {
			return pair.Hidden && len(bytesconv.TrimBlanks(pair.Text)) == 0 || drop(pair)
		})
	}
}

// AppendCookies appends Cookies as the value of one field.
func (h *RequestHeader) AppendCookies(dst []byte) []byte {
	pairs := h.Cookies()
	for i := range pairs {
		pair := &pairs[i]
		switch {
		case i > 0 && pair.Follows:
			dst = append(append(dst, ';'), pair.Text...)
			continue
		case i > 0:
			dst = append(dst, "; "...)
		}
		switch {
		case len(pair.Text) > 0:
			dst = append(dst, bytes.TrimLeft(pair.Text, " \t")...)
		case len(pair.Name) > 0 || bytes.IndexByte(pair.Value, '=') >= 0: // else the value would pose as a name
			dst = append(append(append(dst, pair.Name...), '='), pair.Value...)
		default:
			dst = append(dst, pair.Value...)
		}
	}
	return dst
}

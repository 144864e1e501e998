package cache

import (
	"bytes"
	"slices"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// maxVary is how many fields a stored response may vary by.
const maxVary = 32

// varyOf returns the Vary field of a response, with the names that handlers often forget.
func varyOf(h *fields.ResponseHeader) string {
	vary := joined(h.Fields.All, brisk.HeaderVary)
	if h.Fields.Has(fields.ContentEncoding) {
		vary += "," + brisk.HeaderAcceptEncoding
	}
	if origin, lines := field(h.Fields.All, brisk.HeaderAccessControlAllowOrigin); lines > 0 && origin != "*" {
		vary += "," + brisk.HeaderOrigin
	}
	return vary
}

// parseVary returns the names in a Vary field, sorted and in lower case.
// It reports false if no request could be known to match (RFC 9111, 4.1).
func parseVary(value string) (names []string, ok bool) {
	for name := range strings.SplitSeq(value, ",") {
		if name = fields.TrimSpace(name); name == "" {
			continue
		}
		if name == "*" || !fields.IsToken(name) {
			return nil, false
		}
		if name = strings.ToLower(strings.Clone(name)); !slices.Contains(names, name) {
			names = append(names, name)
		}
		if len(names) > maxVary {
			return nil, false
		}
	}
	slices.Sort(names)
	return names, true
}

// routingNames are the fields from which frameworks take the host, scheme, path or method of a request.
// They seldom say so in Vary, so every response varies by them, or one client could choose what all others get.
var routingNames = [...]string{
	"Forwarded", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Forwarded-Protocol", "X-Forwarded-Scheme", "X-Forwarded-Ssl",
	"X-Forwarded-Port", "X-Forwarded-Prefix", "X-Forwarded-Server", "X-Forwarded-Uri", "X-Host", "X-Original-Host",
	"X-Original-URL", "X-Rewrite-URL", "X-HTTP-Method", "X-HTTP-Method-Override", "X-Method-Override",
}

func isRouting(f *fields.Field) bool {
	for _, name := range &routingNames {
		if fields.SameVariable(mem.String(f.Name), name) {
			return true
		}
	}
	return false
}

// appendVariant appends the values that the request has for the named fields and for routingNames.
// Requests that a handler could tell apart by those fields get different results.
func appendVariant(dst []byte, h *fields.RequestHeader, names []string) []byte {
	all := h.Fields.All
	for _, name := range names {
		start, lines := len(dst), 0
		for i := range all {
			if f := &all[i]; fields.SameVariable(mem.String(f.Name), name) {
				if lines++; lines > 1 {
					dst = append(dst, ", "...)
				}
				if !f.Is(name) {
					dst = append(dst, 0) // not every handler sees this line
				}
				dst = append(dst, f.Value...)
			}
		}
		switch name {
		case "cookie":
			lines += len(h.Cookies())
			dst = h.AppendCookies(dst)
		case "accept-encoding", "accept-language":
			dst = dst[:start+len(foldList(dst[start:]))]
		}
		dst = append(dst, "\r\n"[min(lines, 1)]) // which no value holds; an empty field differs from none
	}
	for i := range all {
		if f := &all[i]; f.Kind == fields.Other && isRouting(f) || f.Kind == fields.Host && isRespelled(mem.String(f.Value)) {
			dst = append(appendRouting(append(append(dst, f.Name...), ':'), f), '\n')
		}
	}
	return dst
}

// foldList removes the spaces around the elements of a list, and makes its letters small, in place.
func foldList(list []byte) []byte {
	folded := list[:0]
	for element := range strings.SplitSeq(mem.String(list), ",") {
		for _, c := range mem.Bytes(fields.TrimSpace(element)) {
			if c-'A' < 26 {
				c |= 0x20
			}
			folded = append(folded, c)
		}
		if len(folded) < len(list) {
			folded = append(folded, ',')
		}
	}
	return bytes.TrimRight(folded, ",")
}

// appendRouting leaves the addresses out of Forwarded, since they differ for each client.
func appendRouting(dst []byte, f *fields.Field) []byte {
	if !f.Is(brisk.HeaderForwarded) {
		return append(dst, f.Value...)
	}
	for element := range strings.SplitSeq(mem.String(f.Value), ",") {
		for pair := range strings.SplitSeq(element, ";") {
			if !fields.HasPrefixFold(fields.TrimSpace(pair), "for=") {
				dst = append(append(dst, pair...), ';')
			}
		}
		dst = append(dst, ',')
	}
	return dst
}

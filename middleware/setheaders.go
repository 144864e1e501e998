package middleware

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

// SetHeaders gives every response these fields, in place of any that the handler set. An empty value removes the field,
// even a default such as Server or Date. Middleware further out, such as [RequestID], still sets its own.
//
// A response of status 400 or above does not get an Expires, or a Cache-Control that lets it be reused: clients would keep the error.
func SetHeaders(values map[string]string) Middleware {
	values = maps.Clone(values)
	names := slices.Sorted(maps.Keys(values))
	for _, name := range names {
		if !fields.IsToken(name) || strings.ContainsFunc(values[name], unicode.IsControl) {
			badConfig("SetHeaders", "%q: %q is not a field of one line", name, values[name])
		}
	}
	forErrors := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return allowsReuse(name, values[name]) })
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			resp := callNext(ctx, next)
			if resp == nil {
				return
			}
			chosen := names
			if resp.StatusCode() >= brisk.StatusBadRequest {
				chosen = forErrors
			}
			for _, name := range chosen {
				replaceField(&resp.Header, name, values[name])
			}
		}
	}
}

func replaceField(header *brisk.ResponseHeader, name, value string) {
	header.Del(name)
	switch h, kind := msgstate.ResponseHeadOf(header), fields.KindOf(name); {
	case kind == fields.Server || kind == fields.Date: // an empty one is not sent, and keeps the default out
		h.NoServer = h.NoServer || kind == fields.Server
		h.Fields.Remove(kind)
		h.Add(&h.Fields, kind, kind.String(), value)
	case value != "":
		header.Set(name, value)
	case kind == fields.ContentType:
		h.NoContentType = true
	}
}

// allowsReuse reports whether a field lets a cache answer with the response.
func allowsReuse(name, value string) bool {
	switch value = strings.ToLower(value); strings.ToLower(name) {
	case "expires":
		return value != ""
	case "cache-control", "cdn-cache-control":
		grants := strings.Contains(value, "max-age") || strings.Contains(value, "s-maxage") || fields.HasToken(value, "public")
		return grants && !fields.HasToken(value, "no-store") && !fields.HasToken(value, "no-cache")
	}
	return false
}

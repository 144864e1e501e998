package middleware

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/wire/fields"
)

// SetHeaders gives every response these fields, in place of any that the handler set. An empty value removes the field.
func SetHeaders(values map[string]string) Middleware {
	values = maps.Clone(values)
	names := slices.Sorted(maps.Keys(values))
	for _, name := range names {
		if !fields.IsToken(name) || strings.ContainsFunc(values[name], unicode.IsControl) {
			badConfig("SetHeaders", "%q: %q is not a field of one line", name, values[name])
		}
	}
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			resp := callNext(ctx, next)
			if resp == nil {
				return
			}
			for _, name := range names {
				resp.Header.Del(name)
				if value := values[name]; value != "" {
					resp.Header.Set(name, value)
				}
			}
		}
	}
}

package middleware

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/wire/fields"
)

// SecurityHeadersConfig configures [SecurityHeaders].
type SecurityHeadersConfig struct {
	// Fields replaces and adds to the defaults. An empty value leaves that field out.
	Fields map[string]string
}

// SecurityHeaders adds each of these fields to a response that lacks it:
//
//	Content-Security-Policy: base-uri 'self'; object-src 'none'
//	Cross-Origin-Opener-Policy: same-origin
//	Referrer-Policy: strict-origin-when-cross-origin
//	Strict-Transport-Security: max-age=31536000
//	X-Content-Type-Options: nosniff
//	X-Frame-Options: DENY
//
// Strict-Transport-Security goes only with HTTPS. Behind a proxy, see [ClientAddrConfig.SchemeHeader].
func SecurityHeaders(config SecurityHeadersConfig) Middleware {
	values := config.merge(map[string]string{
		brisk.HeaderContentSecurityPolicy:   "base-uri 'self'; object-src 'none'",
		"Cross-Origin-Opener-Policy":        "same-origin",
		brisk.HeaderReferrerPolicy:          "strict-origin-when-cross-origin",
		brisk.HeaderStrictTransportSecurity: "max-age=31536000",
		brisk.HeaderXContentTypeOptions:     "nosniff",
		brisk.HeaderXFrameOptions:           "DENY",
	})
	names := slices.Sorted(maps.Keys(values))
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			secure := string(ctx.URI().Scheme()) == "https"
			resp := callNext(ctx, next)
			if resp == nil {
				return
			}
			for _, name := range names {
				if secure || name != brisk.HeaderStrictTransportSecurity {
					setDefault(resp, name, values[name])
				}
			}
		}
	}
}

func (c SecurityHeadersConfig) merge(values map[string]string) map[string]string {
	for name, value := range c.Fields {
		if !fields.IsToken(name) || strings.ContainsFunc(value, unicode.IsControl) {
			badConfig("SecurityHeaders", "%q: %q is not a field of one line", name, value)
		}
		values[string(brisk.AppendNormalizedHeaderKey(nil, name))] = value
	}
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	return values
}

package middleware

import (
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// CrossOriginConfig configures [CrossOriginProtection].
type CrossOriginConfig struct {
	// TrustedOrigins may send any request. Each is like "https://example.com" or "https://*.example.com".
	TrustedOrigins []string
}

// CrossOriginProtection stops request forgery (CSRF) without tokens. It answers 403 if a browser
// says, by Sec-Fetch-Site or else by Origin, that another origin made the request.
// GET, HEAD and OPTIONS always pass, so they must change nothing. So do clients that send neither field.
func CrossOriginProtection(config CrossOriginConfig) Middleware {
	trusted := newOriginSet("CrossOriginProtection", config.TrustedOrigins)
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			if ctx.IsGet() || ctx.IsHead() || ctx.IsOptions() || !isCrossOrigin(ctx) || trusted.has(requestField(ctx, brisk.HeaderOrigin)) {
				next(ctx)
				return
			}
			ctx.Error("Forbidden: the request comes from another origin", brisk.StatusForbidden)
			exchange.Of(ctx).Explain(nil)
		}
	}
}

func isCrossOrigin(ctx *brisk.RequestCtx) bool {
	if site := requestField(ctx, "Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none"
	}
	origin := requestField(ctx, brisk.HeaderOrigin)
	if origin == "" {
		return false
	}
	_, host, _ := strings.Cut(origin, "://")
	return host == "" || !fields.EqualFold(host, mem.String(ctx.Host()))
}

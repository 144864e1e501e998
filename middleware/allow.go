package middleware

import (
	"net/netip"
	"slices"

	"github.com/brisk/brisk"
)

// AllowFrom answers 403 unless RemoteAddr is in one of the networks. Behind a proxy, put [ClientAddr] further out.
func AllowFrom(networks ...netip.Prefix) Middleware {
	if len(networks) == 0 || slices.ContainsFunc(networks, func(p netip.Prefix) bool { return !p.IsValid() || p.Addr().Is4In6() }) {
		badConfig("AllowFrom", "it needs networks such as 10.0.0.0/8, and got %v", networks)
	}
	allowed := peerSet{ranges: slices.Clone(networks)}
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			if allowed.hasPeer(ctx.RemoteAddr()) {
				next(ctx)
			} else {
				refuse(ctx, brisk.StatusForbidden, nil)
			}
		}
	}
}

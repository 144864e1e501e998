package middleware

import (
	"cmp"
	"errors"
	"log/slog"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/shared"
)

// SessionsConfig configures [Sessions].
type SessionsConfig struct {
	// Store holds the sessions. The default is a memory store of its own, which other prefork workers do not see.
	Store Store
	// Lifetime ends a session that long after it was started or renewed. The default is 24 hours.
	Lifetime time.Duration
	// IdleTimeout ends a session that is not used for that long, or up to a tenth less. The default is 2 hours.
	IdleTimeout time.Duration

	// Cookie is the cookie's name. The default is "__Host-session", which browsers let no other host
	// set; it is "__Secure-session" with a Domain or Path, and "session" with Insecure.
	Cookie string
	// Domain, if set, shares the cookie with that domain and all below it.
	Domain string
	// Path is where the cookie is sent, by default "/".
	Path string
	// SameSite is Lax by default. Strict and None are the others.
	SameSite brisk.CookieSameSite
	// Insecure lets the cookie travel over plain HTTP. It is for development.
	Insecure bool

	// Logger gets the store's errors. The default is slog's.
	Logger *slog.Logger
}

// Sessions gives each request a [Session]; see [SessionOf]. The visitor has only a random id, in an
// HttpOnly cookie, and nothing is sent or stored before the first Set.
//
// If the store cannot load the session the answer is 503, and the handler is not called. If it
// cannot store a change, 503 replaces the handler's answer. A handler that times out or panics changes nothing.
func Sessions(config SessionsConfig) Middleware {
	cookie := newSessionCookie(config)
	k := &keeper{
		store:    config.Store,
		scope:    cookie.name,
		lifetime: cmp.Or(config.Lifetime, 24*time.Hour),
		idle:     cmp.Or(config.IdleTimeout, 2*time.Hour),
		faults:   faultLog{logger: config.Logger},
	}
	if k.lifetime < time.Second || k.idle < time.Second {
		badConfig("Sessions", "Lifetime is %v and IdleTimeout %v: each must be at least a second", k.lifetime, k.idle)
	}
	if k.store == nil {
		k.store = NewMemoryStore(MemoryStoreConfig{})
	}
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			stored, err := k.find(&ctx.Request.Header)
			if err != nil {
				k.fail(ctx, err)
				return
			}
			session := &Session{loaded: stored.values}
			ctx.SetUserValue(sessionKey{}, session)
			if callNext(ctx, next) == &ctx.Response {
				k.conclude(ctx, &cookie, stored, session.takeEdits())
			}
		}
	}
}

func (k *keeper) conclude(ctx *brisk.RequestCtx, cookie *sessionCookie, stored storedSession, e edits) {
	id, err := k.commit(stored, e)
	switch {
	case err != nil:
		ctx.Hijack(nil)
		k.fail(ctx, err)
	case id != "":
		cookie.send(&ctx.Response, id, k.lifetime)
	case e.destroyed:
		cookie.withdraw(&ctx.Response)
	}
	if e.used {
		varyBy(&ctx.Response, brisk.HeaderCookie)
	}
}

func (k *keeper) fail(ctx *brisk.RequestCtx, err error) {
	k.faults.report("cannot load or store a session", err)
	if errors.Is(err, errLargeRecord) || errors.Is(err, shared.ErrTooLarge) {
		refuse(ctx, brisk.StatusInternalServerError, err)
	} else {
		refuse(ctx, brisk.StatusServiceUnavailable, err)
	}
}

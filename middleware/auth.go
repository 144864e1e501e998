package middleware

import (
	"cmp"
	"log/slog"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
)

// BasicAuthConfig configures [BasicAuth]. Set either Users or Check.
type BasicAuthConfig struct {
	// Realm names what is protected, by default "restricted".
	Realm string
	// Users maps each name to its password. They are compared in constant time.
	Users map[string]string
	// Check reports whether the password is the user's, and should take constant time.
	// Its arguments are safe to keep. An error is logged, and answered with 503.
	Check func(ctx *brisk.RequestCtx, user, password string) (bool, error)
	// Logger gets the errors of Check. The default is slog's.
	Logger *slog.Logger
}

// BasicAuth answers 401 unless the request has a valid user and password (RFC 7617). See [UserOf].
func BasicAuth(config BasicAuthConfig) Middleware {
	if (len(config.Users) == 0) == (config.Check == nil) {
		badConfig("BasicAuth", "set either Users or Check")
	}
	var known secrets
	for user, password := range config.Users {
		if _, _, ok := splitBasic(user + ":" + password); !ok || password == "" || strings.Contains(user, ":") {
			badConfig("BasicAuth", "the user %q needs a name without a colon and a password, and no control character in either", user)
		}
		known.add(user, user+":"+password)
	}
	challenge := "Basic " + realm("BasicAuth", config.Realm) + `, charset="UTF-8"`
	return authenticate(config.Logger, func(ctx *brisk.RequestCtx) (string, string, error) {
		user, password, ok := parseBasic(requestField(ctx, brisk.HeaderAuthorization))
		if !ok {
			return "", challenge, nil
		}
		if config.Check == nil {
			return known.owner(user + ":" + password), challenge, nil
		}
		if ok, err := config.Check(ctx, user, password); !ok || err != nil {
			return "", challenge, err
		}
		return user, challenge, nil
	})
}

// BearerAuthConfig configures [BearerAuth]. Set either Tokens or Check.
type BearerAuthConfig struct {
	// Realm names what is protected, by default "restricted".
	Realm string
	// Tokens maps each user's name to a token. They are compared in constant time.
	Tokens map[string]string
	// Check returns whose token it is, or "" if it is not valid, and should take constant time.
	// token is safe to keep. An error is logged, and answered with 503.
	Check func(ctx *brisk.RequestCtx, token string) (user string, err error)
	// Logger gets the errors of Check. The default is slog's.
	Logger *slog.Logger
}

// BearerAuth answers 401 unless the request's Authorization has a valid token (RFC 6750). See [UserOf].
func BearerAuth(config BearerAuthConfig) Middleware {
	if (len(config.Tokens) == 0) == (config.Check == nil) {
		badConfig("BearerAuth", "set either Tokens or Check")
	}
	var known secrets
	for user, token := range config.Tokens {
		if user == "" || !isBearerToken(token) || known.owner(token) != "" {
			badConfig("BearerAuth", "an entry of Tokens needs a name, and a token of its own in visible ASCII")
		}
		known.add(user, token)
	}
	missing := "Bearer " + realm("BearerAuth", config.Realm)
	invalid := missing + `, error="invalid_token"`
	return authenticate(config.Logger, func(ctx *brisk.RequestCtx) (string, string, error) {
		token, ok := parseBearer(requestField(ctx, brisk.HeaderAuthorization))
		if !ok {
			return "", missing, nil
		}
		if config.Check == nil {
			return known.owner(token), invalid, nil
		}
		user, err := config.Check(ctx, strings.Clone(token))
		return user, invalid, err
	})
}

type userKey struct{}

// UserOf returns the user whom [BasicAuth] or [BearerAuth] let in, or "". It is safe to keep.
func UserOf(ctx *brisk.RequestCtx) string {
	user, _ := ctx.UserValue(userKey{}).(string)
	return user
}

// authenticate lets in whom identify names, and sends the others its challenge.
func authenticate(logger *slog.Logger, identify func(*brisk.RequestCtx) (user, challenge string, err error)) Middleware {
	faults := &faultLog{logger: logger}
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			switch user, challenge, err := identify(ctx); {
			case err != nil:
				faults.report("cannot check credentials", err)
				refuse(ctx, brisk.StatusServiceUnavailable, err)
			case user == "":
				setRefusal(ctx, brisk.StatusUnauthorized)
				ctx.Response.Header.Set(brisk.HeaderWWWAuthenticate, challenge)
				exchange.Of(ctx).Explain(nil)
			default:
				ctx.SetUserValue(userKey{}, user)
				next(ctx)
			}
		}
	}
}

func realm(constructor, name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		badConfig(constructor, "the Realm %q must be printable ASCII, without quotes or backslashes", name)
	}
	return `realm="` + cmp.Or(name, "restricted") + `"`
}

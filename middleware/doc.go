// Package middleware holds what most services put around their handlers: an access log, request
// ids, CORS, cross-origin protection, security fields, authentication, the client's address behind
// proxies, rate limits, sessions and health checks. For a gateway it has a choice of handler by host,
// redirects, an allow-list, a body limit, header rules, and the cleaning and stripping of paths.
//
// Most constructors take a config whose zero value is safe, and return a plain [Middleware].
// A bad config is a mistake in the program, so the constructor panics with an error that explains it.
//
// Response fields are added after the handler has returned, so they survive RequestCtx.Error.
// Middleware that is outside a TimeoutHandler adds them to its answer too.
//
// The package may import shared, the root package and those below it.
package middleware

// Package middleware holds what most services put around their handlers: an access log, request
// ids, CORS, cross-origin protection, security fields, authentication, the client's address behind
// proxies, rate limits, sessions and health checks.
//
// Each constructor takes a config whose zero value is safe, and returns a plain [Middleware].
// A bad config is a mistake in the program, so the constructor panics with an error that explains it.
//
// Response fields are added after the handler has returned, so they survive RequestCtx.Error.
// Middleware that is outside a TimeoutHandler adds them to its answer too.
//
// The package may import shared, the root package and those below it.
package middleware

package middleware

import (
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/bodylimit"
)

// BodyLimit answers 413 to a request whose body is over maxBytes as it is sent. With Server.StreamRequestBody, a body
// of unknown length reaches the handler, and fails with ErrBodyTooLarge once it has read that much.
func BodyLimit(maxBytes int) Middleware {
	if maxBytes <= 0 {
		badConfig("BodyLimit", "the limit is %d: it must be positive", maxBytes)
	}
	return func(next brisk.RequestHandler) brisk.RequestHandler { return bodylimit.Wrap(next, maxBytes) }
}

package middleware

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

const maxRequestID = 128

var requestIDBytes = bytesconv.SetOf(bytesconv.Alphanumeric + "-_.:=+/")

// RequestIDConfig configures [RequestID].
type RequestIDConfig struct {
	// Header is the field that carries the id, by default X-Request-Id.
	Header string
	// TrustIncoming keeps the id that a request brings, if it has at most 128 letters,
	// digits and characters of "-_.:=+/". Set it behind a proxy that assigns ids.
	TrustIncoming bool
}

// RequestID gives each request an id of 32 random hex digits, which is no secret. It goes in the
// request's header, the response's header and the access log. The middleware does not allocate.
func RequestID(config RequestIDConfig) Middleware {
	name := cmp.Or(config.Header, "X-Request-Id")
	if !fields.IsToken(name) {
		badConfig("RequestID", "Header %q is not a field name", name)
	}
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			var room [maxRequestID]byte
			id := room[:0]
			if config.TrustIncoming {
				if given := mem.Bytes(requestField(ctx, name)); isRequestID(given) {
					id = append(id, given...)
				}
			}
			if len(id) == 0 {
				id = appendRequestID(id)
			}
			ctx.Request.Header.SetBytesV(name, id)
			exchange.Of(ctx).SetRequestID(name, id)
			if resp := callNext(ctx, next); resp != nil {
				resp.Header.SetBytesV(name, id)
			}
		}
	}
}

// RequestIDOf returns the id that [RequestID] gave the request, or "". It is safe to keep.
func RequestIDOf(ctx *brisk.RequestCtx) string { return exchange.Of(ctx).RequestID() }

func isRequestID(id []byte) bool {
	return len(id) <= maxRequestID && requestIDBytes.HasAll(id)
}

func appendRequestID(dst []byte) []byte {
	var random [16]byte
	binary.LittleEndian.PutUint64(random[:8], rand.Uint64())
	binary.LittleEndian.PutUint64(random[8:], rand.Uint64())
	return hex.AppendEncode(dst, random[:])
}

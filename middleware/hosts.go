package middleware

import (
	"bytes"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/hostname"
	"github.com/brisk/brisk/internal/mem"
)

// ByHost passes each request to the handler for its host, whatever the letter case, the port or a final dot.
// A key is a name, an IP address, "*.example.com" for the names that end so, or "*" for any other.
// The closest match wins, and without one the answer is 421. The handler does not allocate.
func ByHost(handlers map[string]brisk.RequestHandler) brisk.RequestHandler {
	var table hostname.Table[brisk.RequestHandler]
	for key, handler := range handlers {
		pattern, err := hostname.Pattern(key)
		if err != nil {
			badConfig("ByHost", "%q: %v", key, err)
		}
		if handler == nil || !table.Add(pattern, handler) {
			badConfig("ByHost", "%q needs exactly one handler", key)
		}
	}
	if only := handlers[hostname.Any]; only != nil && len(handlers) == 1 {
		return only
	}
	return func(ctx *brisk.RequestCtx) {
		if handler, ok := table.Find(mem.String(hostName(ctx))); ok {
			handler(ctx)
		} else {
			refuse(ctx, brisk.StatusMisdirectedRequest, nil)
		}
	}
}

// hostName returns the request's host in lower case, without its port or a final dot.
func hostName(ctx *brisk.RequestCtx) []byte {
	host := ctx.Host()
	if colon := bytes.LastIndexByte(host, ':'); colon >= 0 && host[len(host)-1] != ']' {
		host = host[:colon]
	}
	return bytes.TrimSuffix(host, []byte("."))
}

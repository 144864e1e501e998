package middleware

import (
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
)

// Redirect returns a handler that sends every request to target, a URL or a path, with a status such as 308.
// In target, {host} stands for the request's host without its port, and a final {uri} for its cleaned path and
// its query, as in "https://{host}{uri}". No request can make {uri} lead to another host.
func Redirect(target string, status int) brisk.RequestHandler {
	start, keepsURI := strings.CutSuffix(target, "{uri}")
	if keepsURI {
		start = strings.TrimSuffix(start, "/")
	}
	parts := strings.Split(start, "{host}")
	unfit := func(r rune) bool { return r <= ' ' || r > '~' || r == '{' || r == '}' }
	if target == "" || keepsURI && strings.HasSuffix(start, "/") || strings.ContainsFunc(strings.Join(parts, ""), unfit) {
		badConfig("Redirect", "the target %q must be a URL or a path in visible ASCII, with only {host} and a final {uri} in braces", target)
	}
	if !brisk.StatusCodeIsRedirect(status) {
		badConfig("Redirect", "%d is not the status of a redirect", status)
	}
	return CleanPath()(func(ctx *brisk.RequestCtx) {
		location := append(mem.Get(256), parts[0]...)
		for _, part := range parts[1:] {
			host := hostName(ctx)
			if len(host) == 0 {
				refuse(ctx, brisk.StatusBadRequest, nil)
				return
			}
			location = append(append(location, host...), part...)
		}
		if uri := ctx.URI(); keepsURI {
			if string(uri.PathOriginal()) == "*" {
				location = append(location, '/')
			} else {
				location = appendEscaped(location, uri.PathOriginal())
			}
			if query := uri.QueryString(); len(query) > 0 {
				location = appendEscaped(append(location, '?'), query)
			}
		}
		ctx.SetStatusCode(status)
		ctx.Response.Header.SetBytesV(brisk.HeaderLocation, location)
		mem.Put(location)
	})
}

// appendEscaped escapes what is not ASCII, and the backslash, which browsers read as a slash.
func appendEscaped(dst, text []byte) []byte {
	for _, c := range text {
		if c <= ' ' || c > '~' || c == '\\' {
			dst = bytesconv.AppendEscape(dst, c)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

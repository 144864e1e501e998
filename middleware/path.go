package middleware

import (
	"bytes"
	"path"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/urlpath"
)

// CleanPath takes the empty and dot segments out of the request's target, so that a backend gets the path
// that was checked on the way to it. Other escapes stay. It answers 400 to a path in which some servers
// would still find a dot segment, such as "/a/..%2Fb" or "/a/..;/b".
func CleanPath() Middleware {
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			uri := ctx.URI()
			given := uri.PathOriginal()
			sent, _, _ := bytes.Cut(ctx.Request.Header.RequestURI(), []byte("?"))
			if err := msgstate.Of(&ctx.Request).URIError; err != nil {
				refuse(ctx, brisk.StatusBadRequest, err)
				return
			}
			if bytes.Equal(given, sent) && (isPlainlyClean(given) && len(uri.Hash()) == 0 || string(given) == "*") {
				next(ctx)
				return
			}
			clean, ok := urlpath.AppendClean(msgstate.RequestHeadOf(&ctx.Request.Header).Arena.Room(1+len(given)), given)
			if !ok {
				refuse(ctx, brisk.StatusBadRequest, nil)
				return
			}
			callWithPath(ctx, msgstate.RequestHeadOf(&ctx.Request.Header).Arena.Keep(clean), next)
		}
	}
}

// isPlainlyClean reports whether a path has no escape or backslash, and no segment that is empty or starts with a dot.
func isPlainlyClean(path []byte) bool {
	for i, c := range path {
		if c == '%' || c == '\\' || i > 0 && path[i-1] == '/' && (c == '/' || c == '.') {
			return false
		}
	}
	return len(path) > 0 && path[0] == '/'
}

// StripPrefix takes whole segments, such as "/api", off the start of the request's path while the handler runs:
// "/api/a?b" becomes "/a?b", and "/api" becomes "/". Any other path gets 404. It cleans the path first, as [CleanPath] does.
func StripPrefix(prefix string) Middleware {
	prefix = strings.TrimSuffix(prefix, "/")
	if !strings.HasPrefix(prefix, "/") || prefix == "/" || path.Clean(prefix) != prefix {
		badConfig("StripPrefix", "the prefix %q must be a clean path, such as /api", prefix)
	}
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return CleanPath()(func(ctx *brisk.RequestCtx) {
			switch rest, ok := urlpath.CutPrefix(ctx.URI().PathOriginal(), prefix); {
			case !ok:
				refuse(ctx, brisk.StatusNotFound, nil)
			case len(rest) == 0:
				callWithPath(ctx, mem.Bytes("/"), next)
			default:
				callWithPath(ctx, rest, next)
			}
		})
	}
}

// callWithPath calls next with another escaped path in the request's target, and then puts the old one back.
func callWithPath(ctx *brisk.RequestCtx, path []byte, next brisk.RequestHandler) {
	head, uri := msgstate.RequestHeadOf(&ctx.Request.Header), ctx.URI()
	old, _, _ := bytes.Cut(head.Target, []byte("#"))
	_, query, hasQuery := bytes.Cut(old, []byte("?"))
	if !bytes.HasPrefix(old, []byte("/")) { // the host of an absolute target is the one that counts
		ctx.Request.Header.SetHostBytes(uri.Host())
	}
	target := append(head.Arena.Room(len(path)+1+len(query)), path...)
	if hasQuery {
		target = append(append(target, '?'), query...)
	}
	setTarget(ctx, head.Arena.Keep(target))
	if callNext(ctx, next) == &ctx.Response { // or a handler that has timed out may still be reading it
		setTarget(ctx, old)
	}
}

// setTarget keeps the scheme, which ClientAddr may have set.
func setTarget(ctx *brisk.RequestCtx, target []byte) {
	secure := string(ctx.URI().Scheme()) == "https"
	msgstate.RequestHeadOf(&ctx.Request.Header).Target = target
	ctx.Request.SetURI(nil)
	if secure && !ctx.IsTLS() {
		ctx.URI().SetScheme("https")
	}
}

package router

import (
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

// Serve calls the handler of the route that fits the request best, or else answers itself:
//
//   - 307 to the clean form of a path with "//", "." or "..", and to a subtree whose final slash is missing
//   - 405 with Allow if only other methods have a route, or 204 with Allow if the method is OPTIONS
//   - 404 if no method has one
//   - 400 for a malformed target, or one whose escapes hide a "." or ".." segment
func (r *Router) Serve(ctx *brisk.RequestCtx) {
	uri, state := ctx.URI(), msgstate.Of(&ctx.Request)
	m, given, normal := &state.Route, uri.PathOriginal(), uri.Path()
	// A URI shares the two only if there was nothing to decode or clean.
	if state.URIError != nil || len(given) != len(normal) || &given[0] != &normal[0] {
		r.serveUnusual(ctx, state)
		return
	}
	to := target{mem.String(ctx.Method()), mem.String(uri.Host()), mem.String(given)}
	rt, needsSlash := r.find(&to, m)
	switch {
	case needsSlash:
		r.redirect(ctx, to.path+"/")
	case rt == nil:
		r.refuse(ctx, to, m)
	default:
		if len(rt.Names) > 0 {
			m.Path = append(m.Path[:0], given...) // the handler may change the URI
		}
		m.Pattern.Store(&rt.Pattern)
		rt.handler(ctx)
	}
}

// serveUnusual is Serve for a path that may need cleaning or decoding.
func (r *Router) serveUnusual(ctx *brisk.RequestCtx, state *msgstate.State) {
	m, given := &state.Route, mem.String(ctx.URI().PathOriginal())
	if given == "" {
		given = "/"
	}
	if state.URIError != nil || given[0] != '/' {
		r.answer(ctx, statusWithoutPath(ctx, given))
		return
	}
	clean, ok := cleanPath(given), false
	if m.Path, ok = appendCanonical(m.Path[:0], mem.Bytes(clean)); !ok || hidesDots(mem.String(m.Path)) {
		r.answer(ctx, brisk.StatusBadRequest)
		return
	}
	to := target{mem.String(ctx.Method()), mem.String(ctx.Host()), mem.String(m.Path)}
	rt, needsSlash := r.find(&to, m)
	switch {
	case needsSlash:
		r.redirect(ctx, clean+"/")
	case clean != given:
		r.redirect(ctx, clean)
	case rt == nil:
		r.refuse(ctx, to, m)
	default:
		decodeValues(m)
		m.Pattern.Store(&rt.Pattern)
		rt.handler(ctx)
	}
}

func statusWithoutPath(ctx *brisk.RequestCtx, target string) int {
	switch {
	case ctx.IsOptions() && target == "*":
		return brisk.StatusNoContent
	case ctx.IsConnect():
		return brisk.StatusNotFound
	}
	return brisk.StatusBadRequest
}

// find returns the route for to and leaves its values in m, unless a final slash would find a closer one.
func (r *Router) find(to *target, m *msgstate.Route) (rt *route, needsSlash bool) {
	routes := &r.tables[forRoutes]
	rt = routes.match(to, m)
	if rt != nil && rt.names(m) {
		return rt, false
	}
	if routes.matchesWithSlash(*to, m) {
		return nil, true
	}
	if rt != nil {
		routes.match(to, m) // for its values
	}
	return rt, false
}

func (r *Router) redirect(ctx *brisk.RequestCtx, path string) {
	ctx.Response.Header.SetBytesV(brisk.HeaderLocation, location(path, ctx.URI().QueryString()))
	r.answer(ctx, brisk.StatusTemporaryRedirect)
}

// refuse answers a request for which there is no route.
func (r *Router) refuse(ctx *brisk.RequestCtx, to target, m *msgstate.Route) {
	routes, status := &r.tables[forRoutes], brisk.StatusNotFound
	if allow := routes.allowed(to, m); allow != "" {
		ctx.Response.Header.Set(brisk.HeaderAllow, allow)
		status = brisk.StatusMethodNotAllowed
		if ctx.IsOptions() {
			status = brisk.StatusNoContent
		}
	}
	if status == brisk.StatusNoContent {
		to.method = mem.String(ctx.Request.Header.Peek(brisk.HeaderAccessControlRequestMethod))
		if to.method != "" {
			if rt := routes.match(&to, m); rt != nil {
				setAnswer(ctx, status)
				rt.preflight(ctx)
				return
			}
		}
	} else if rt := r.fallback(to, m); rt != nil {
		m.Pattern.Store(nil)
		ctx.SetStatusCode(status)
		rt.handler(ctx)
		return
	}
	r.answer(ctx, status)
}

// fallback counts a group's prefix as under that group, with or without a final slash.
func (r *Router) fallback(to target, m *msgstate.Route) *route {
	fallbacks := &r.tables[forFallbacks]
	if len(fallbacks.routes) > 0 && to.path[len(to.path)-1] != '/' {
		to.path += "/"
	}
	return fallbacks.match(&to, m)
}

func (r *Router) answer(ctx *brisk.RequestCtx, status int) {
	setAnswer(ctx, status)
	if r.automatic != nil {
		r.automatic(ctx)
	} else {
		answered(ctx)
	}
}

// setAnswer keeps the fields that outer middleware has set, which ctx.Error would drop.
func setAnswer(ctx *brisk.RequestCtx, status int) {
	msgstate.Of(&ctx.Request).Route.Pattern.Store(nil) // an outer router may have set it
	ctx.SetStatusCode(status)
	if status >= brisk.StatusBadRequest {
		ctx.SuccessString(fields.DefaultResponseType, brisk.StatusMessage(status))
	}
}

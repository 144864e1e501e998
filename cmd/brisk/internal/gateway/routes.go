package gateway

import (
	"slices"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cmd/brisk/internal/config"
	"github.com/brisk/brisk/internal/urlpath"
	"github.com/brisk/brisk/middleware"
)

// A routeTable chooses a site's route for a request whose path is clean.
type routeTable struct {
	routes          []route // those with the most segments first
	missing, unsure brisk.RequestHandler
}

type route struct {
	prefix  string
	guarded string // the path whose other spellings are refused; empty without guards
	handler brisk.RequestHandler
}

func (b *builder) site(site *config.Site) (brisk.RequestHandler, error) {
	t := &routeTable{
		missing: b.counted(site.Hosts[0], refusal(brisk.StatusNotFound)),
		unsure:  b.counted(site.Hosts[0], refusal(brisk.StatusBadRequest)),
	}
	for i := range site.Routes {
		r := &site.Routes[i]
		handler, err := b.route(site, r)
		if err != nil {
			return nil, err
		}
		t.routes = append(t.routes, route{r.Prefix, guardedPath(r), b.counted(site.Hosts[0]+r.Prefix+"/", handler)})
	}
	slices.SortStableFunc(t.routes, func(a, b route) int { return strings.Count(b.prefix, "/") - strings.Count(a.prefix, "/") })
	return t.handler(), nil
}

func guardedPath(r *config.Route) string {
	switch {
	case !r.Guarded():
		return ""
	case r.Files != nil && strings.HasSuffix(r.Prefix, "/index"): // the clean URL of a folder's index file
		return r.Prefix + ".html"
	}
	return r.Prefix
}

func (t *routeTable) handler() brisk.RequestHandler { return middleware.CleanPath()(t.handle) }

// handle refuses a path that a backend or a file system might take for that of a guarded
// route, such as /ADMIN or /admin;x, since a shorter route would pass it on unguarded.
func (t *routeTable) handle(ctx *brisk.RequestCtx) {
	uri := ctx.URI()
	path := uri.PathOriginal()
	for i := range t.routes {
		r := &t.routes[i]
		if _, ok := urlpath.CutPrefix(path, r.prefix); ok || r.prefix == "" {
			r.handler(ctx)
			return
		}
		if r.guarded != "" && urlpath.MayHavePrefix(uri.Path(), r.guarded) {
			t.unsure(ctx)
			return
		}
	}
	t.missing(ctx)
}

func refusal(status int) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) { ctx.Error(brisk.StatusMessage(status), status) }
}

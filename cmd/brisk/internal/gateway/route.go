package gateway

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cmd/brisk/internal/config"
	"github.com/brisk/brisk/cmd/brisk/internal/htpasswd"
	"github.com/brisk/brisk/internal/folder"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/urlpath"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/middleware"
	"github.com/brisk/brisk/proxy"
	"github.com/brisk/brisk/shared"
)

// brotliLevel is about as fast as gzip's default, which matters for what is compressed anew each time.
const brotliLevel = 4

// route wraps a route's handler from the inside out. The guards come outside the cache, so that a hit passes them too.
func (b *builder) route(site *config.Site, r *config.Route) (handler brisk.RequestHandler, err error) {
	switch {
	case r.Proxy != nil:
		handler, err = b.proxy(r)
	case r.Files != nil:
		handler, err = b.files(r)
	default:
		handler = middleware.Redirect(r.Redirect.Target, r.Redirect.Status)
	}
	if err != nil {
		return nil, err
	}
	if r.StripPrefix {
		if handler = middleware.StripPrefix(r.Prefix)(handler); r.Files != nil {
			handler = requireSlash(r.Prefix, handler)
		}
	}
	if r.Compress && r.Proxy != nil {
		handler = brisk.CompressHandlerBrotliLevel(handler, brotliLevel, brisk.CompressDefaultCompression)
	}
	// No two routes have the same name, and a reload leaves it alone.
	name := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, site.Listen[0], site.Hosts[0], r.Prefix)))
	if r.CacheBytes > 0 {
		if handler, err = b.cached(name, r, handler); err != nil {
			return nil, err
		}
	}
	outer, err := b.guards(name, r)
	if len(r.Headers) > 0 {
		outer = slices.Insert(outer, 0, middleware.SetHeaders(r.Headers))
	}
	return middleware.Wrap(handler, outer...), err
}

// guards returns the cheapest first. Their counts are in shared memory, which holds them across workers and reloads.
func (b *builder) guards(name string, r *config.Route) (guards []middleware.Middleware, err error) {
	var counts *shared.Cache
	if r.RateLimit > 0 || r.Passwords != nil {
		if counts, err = shared.OpenCache("gateway counts", shared.CacheConfig{MaxEntries: 1 << 18, MaxEntrySize: 128}); err != nil {
			return nil, err
		}
	}
	if r.Allow != nil {
		guards = append(guards, middleware.AllowFrom(r.Allow...))
	}
	if r.RateLimit > 0 {
		guards = append(guards, middleware.RateLimit(middleware.RateLimitConfig{
			Limit: r.RateLimit, Window: r.RateWindow, Name: name, Store: middleware.NewSharedStore(counts), Logger: b.slog(),
		}))
	}
	if r.Passwords != nil {
		guard, err := keep(b, func() (*htpasswd.Guard, error) { return htpasswd.NewGuard(r.Passwords, counts), nil }, r.Passwords)
		if err != nil {
			return nil, err
		}
		guards = append(guards, guard.Middleware(b.slog()))
	}
	if r.MaxBody > 0 {
		guards = append(guards, middleware.BodyLimit(r.MaxBody))
	}
	return guards, nil
}

func (b *builder) proxy(r *config.Route) (brisk.RequestHandler, error) {
	p, err := keep(b, func() (*proxy.Proxy, error) {
		c := proxy.Config{TrustedProxies: b.config.Trusted, ModifyRequest: setRequestHeaders(r.RequestHeaders), Logger: b.logger}
		r.Proxy.Fill(&c)
		return proxy.New(c)
	}, r.Proxy, b.config.Trusted, r.RequestHeaders)
	if err != nil {
		return nil, err
	}
	return p.Handle, nil
}

// setRequestHeaders runs inside the proxy, where a client's Connection field can no longer drop what it sets.
func setRequestHeaders(rules map[string]string) func(*brisk.RequestCtx, *brisk.Request) {
	if len(rules) == 0 {
		return nil
	}
	names := slices.Sorted(maps.Keys(rules))
	return func(_ *brisk.RequestCtx, req *brisk.Request) {
		for _, name := range names {
			req.Header.Del(name)
			msgstate.RequestHeadOf(&req.Header).Fields.RemoveFunc(func(f *fields.Field) bool { return fields.SameVariable(mem.String(f.Name), name) })
		}
		for _, name := range names {
			if value := rules[name]; value != "" {
				req.Header.Set(name, value)
			}
		}
	}
}

func (b *builder) files(r *config.Route) (brisk.RequestHandler, error) {
	c := folder.Config{Dir: r.Files.Dir, SPA: r.Files.SPA, List: r.Files.List, Compress: r.Compress, Precompressed: true, Hidden: b.config.Secrets}
	for _, site := range b.config.Sites {
		if site.Cert != "" {
			c.Certs = append(c.Certs, site.Cert)
		}
	}
	f, err := keep(b, func() (*folder.Folder, error) { return folder.New(c) }, c)
	if err != nil {
		return nil, err
	}
	return f.Handle, nil
}

// requireSlash redirects a folder's own path to that with a slash, or the relative links of its index would lead outside it.
func requireSlash(prefix string, next brisk.RequestHandler) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		uri := ctx.URI()
		if rest, _ := urlpath.CutPrefix(uri.PathOriginal(), prefix); len(rest) > 0 {
			next(ctx)
			return
		}
		location := string(uri.PathOriginal()) + "/"
		if query := uri.QueryString(); len(query) > 0 {
			location += "?" + string(query)
		}
		ctx.SetStatusCode(brisk.StatusFound)
		ctx.Response.Header.Set(brisk.HeaderLocation, location)
	}
}

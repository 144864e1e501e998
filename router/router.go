package router

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/bodylimit"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/nocopy"
)

// A Router holds routes. Make one with [New], register them all, and then use Serve as a handler:
// it may be called from many goroutines, but not beside the other methods.
//
// A mistake in registering is one in the program, so those methods panic with an error that explains it.
type Router struct {
	noCopy nocopy.Marker

	tables     [2]table // indexed by purpose
	middleware []func(brisk.RequestHandler) brisk.RequestHandler
	automatic  brisk.RequestHandler // the middleware around an answer that is made already
	mounts     []mount              // where this router's routes appear too
	bodyLimit  int                  // for the routes that have none yet
}

// A purpose tells routes from fallbacks, which are chosen by the same rules.
type purpose int

const (
	forRoutes purpose = iota
	forFallbacks
)

type mount struct {
	parent *Router
	prefix *pattern
}

// New returns a router with no routes.
func New() *Router { return new(Router) }

// Handle has handler answer the requests that match pattern. It panics if the pattern is malformed,
// or if some request would match both it and another, with neither the more specific.
//
// In a group, a pattern with no path, such as "GET" or "", is for the group's prefix itself.
func (r *Router) Handle(pattern string, handler brisk.RequestHandler) {
	r.register(forRoutes, pattern, handler)
}

// HandleErr is [Router.Handle] for a handler that returns an error, which [brisk.RequestCtx.Fail] answers.
func (r *Router) HandleErr(pattern string, handler func(*brisk.RequestCtx) error) {
	var plain brisk.RequestHandler
	if handler != nil {
		plain = func(ctx *brisk.RequestCtx) {
			// After a TimeoutError the response is settled, and other goroutines may have ctx.
			if err := handler(ctx); err != nil && ctx.LastTimeoutErrorResponse() == nil {
				ctx.Fail(err)
			}
		}
	}
	r.register(forRoutes, pattern, plain)
}

// Routes returns the patterns of r and of its groups, as [Pattern] gives them, in the order in which they were added.
func (r *Router) Routes() []string {
	var patterns []string
	for _, rt := range r.tables[forRoutes].routes {
		patterns = append(patterns, rt.Text)
	}
	return patterns
}

// Root returns the outermost router that r is mounted on, and the path before r's routes there, with no final slash.
// For a router that is not mounted, they are r and "". Of several mounts, the first counts.
func (r *Router) Root() (root *Router, prefix string) {
	for ; len(r.mounts) > 0; r = r.mounts[0].parent {
		prefix = strings.TrimSuffix(r.mounts[0].prefix.path, "/") + prefix
	}
	return r, prefix
}

// Fallback has handler write the answer to requests that no route takes; for a group, those under
// its prefix. It finds the status set: 404, or 405 with an Allow field.
func (r *Router) Fallback(handler brisk.RequestHandler) { r.register(forFallbacks, "/", handler) }

func (r *Router) register(kind purpose, text string, handler brisk.RequestHandler) {
	p, err := parsePattern(text)
	if root := rootPattern(text); root != nil && len(r.mounts) > 0 {
		p, err = root, nil
	}
	if err == nil && handler == nil {
		err = errors.New("its handler is nil")
	}
	if err != nil {
		panic(fmt.Errorf("brisk: bad pattern %q: %w", text, err))
	}
	_, file, line, _ := runtime.Caller(2)
	warnOfForeignWildcards(p)
	r.add(kind, route{pattern: p, handler: handler, preflight: answered, origin: fmt.Sprintf("%s:%d", file, line)})
}

// answered is the handler of a request that the router has answered itself.
// Server.ErrorWriter is called from here, inside the middleware, so that it sees what that has added.
func answered(ctx *brisk.RequestCtx) {
	if ctx.Response.StatusCode() >= brisk.StatusBadRequest {
		exchange.Of(ctx).Explain(nil)
	}
}

func (r *Router) add(kind purpose, rt route) {
	if kind == forRoutes && rt.bodyLimit == 0 && r.bodyLimit > 0 {
		rt.handler, rt.bodyLimit = bodylimit.Wrap(rt.handler, r.bodyLimit), r.bodyLimit
	}
	rt.handler, rt.preflight = r.wrap(rt.handler), r.wrap(rt.preflight)
	r.tables[kind].add(&rt)
	for _, m := range r.mounts {
		m.add(kind, rt)
	}
}

func (m mount) add(kind purpose, rt route) {
	p, err := rt.under(m.prefix, len(m.parent.mounts) == 0)
	if err != nil {
		panic(fmt.Errorf("brisk: the pattern %q (%s) cannot go under %q: %w", rt.Text, rt.origin, m.prefix.Text, err))
	}
	rt.pattern = p
	m.parent.add(kind, rt)
}

// Use wraps the router's handlers in middleware, the first outermost. It runs once the route is
// known, so it can call [Param] and [Pattern]. That of the router which serves also sees the automatic
// answers; that of a group sees a CORS preflight for one of its routes.
// Each middleware is called anew for each route, so state that routes share belongs outside it.
//
// Use panics if there are routes already, since they would go without.
func (r *Router) Use(middleware ...func(brisk.RequestHandler) brisk.RequestHandler) {
	for _, t := range r.tables {
		if len(t.routes) > 0 {
			panic(fmt.Errorf("brisk: Use must come before the routes, but %q (%s) is registered", t.routes[0].Text, t.routes[0].origin))
		}
	}
	r.middleware = append(r.middleware, middleware...)
	r.automatic = r.wrap(answered)
}

func (r *Router) wrap(h brisk.RequestHandler) brisk.RequestHandler {
	for _, middleware := range slices.Backward(r.middleware) {
		h = middleware(h)
	}
	return h
}

// Group returns a new router that uses middleware and is mounted on r at prefix.
func (r *Router) Group(prefix string, middleware ...func(brisk.RequestHandler) brisk.RequestHandler) *Router {
	group := New()
	group.Use(middleware...)
	r.Mount(prefix, group)
	return group
}

// Mount adds the routes of sub, and those that it gets later, to r: with prefix before their
// paths, and inside r's middleware. The prefix is empty or "[HOST]/[PATH]", and may have {name}
// wildcards. The request is not changed, so handlers see its whole path.
func (r *Router) Mount(prefix string, sub *Router) {
	p, err := parsePrefix(prefix)
	if err != nil {
		panic(fmt.Errorf("brisk: bad prefix %q: %w", prefix, err))
	}
	if r.isWithin(sub) {
		panic(fmt.Errorf("brisk: mounting at %q would put a router inside itself", prefix))
	}
	warnOfForeignWildcards(p)
	m := mount{r, p}
	sub.mounts = append(sub.mounts, m)
	for kind, t := range sub.tables {
		for _, rt := range t.routes {
			m.add(purpose(kind), *rt)
		}
	}
}

func (r *Router) isWithin(other *Router) bool {
	return r == other || slices.ContainsFunc(r.mounts, func(m mount) bool { return m.parent.isWithin(other) })
}

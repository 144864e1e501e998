package router

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/brisk/brisk"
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
func (r *Router) Handle(pattern string, handler brisk.RequestHandler) {
	r.register(forRoutes, pattern, handler)
}

// Fallback has handler write the answer to requests that no route takes; for a group, those under
// its prefix. It finds the status set: 404, or 405 with an Allow field.
func (r *Router) Fallback(handler brisk.RequestHandler) { r.register(forFallbacks, "/", handler) }

func (r *Router) register(kind purpose, text string, handler brisk.RequestHandler) {
	p, err := parsePattern(text)
	if err == nil && handler == nil {
		err = errors.New("its handler is nil")
	}
	if err != nil {
		panic(fmt.Errorf("brisk: bad pattern %q: %w", text, err))
	}
	_, file, line, _ := runtime.Caller(2)
	r.add(kind, route{p, handler, answered, fmt.Sprintf("%s:%d", file, line)})
}

// answered is the handler of a request that the router has answered itself.
func answered(*brisk.RequestCtx) {}

func (r *Router) add(kind purpose, rt route) {
	rt.handler, rt.preflight = r.wrap(rt.handler), r.wrap(rt.preflight)
	r.tables[kind].add(&rt)
	for _, m := range r.mounts {
		m.add(kind, rt)
	}
}

func (m mount) add(kind purpose, rt route) {
	p, err := rt.under(m.prefix)
	if err != nil {
		panic(fmt.Errorf("brisk: the pattern %q (%s) cannot go under %q: %w", rt.Text, rt.origin, m.prefix.Text, err))
	}
	rt.pattern = p
	m.parent.add(kind, rt)
}

// Use wraps the router's handlers in middleware, the first outermost. It runs once the route is
// known, so it can call [Param] and [Pattern]. That of the router which serves also sees the automatic
// answers; that of a group sees a CORS preflight for one of its routes.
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

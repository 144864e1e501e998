package router

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
)

// A route is a pattern with its handlers, which are wrapped in the middleware of the router that holds it.
type route struct {
	*pattern
	handler   brisk.RequestHandler
	preflight brisk.RequestHandler // the automatic answer to OPTIONS
	origin    string               // the file and line that registered it
	bodyLimit int                  // zero if it has none of its own
}

// A table is a set of routes that do not conflict.
type table struct {
	routes  []*route
	anyHost methodTrees
	byHost  map[string]methodTrees
}

// methodTrees is a list because it is short. The empty method stands for any.
type methodTrees []methodTree

type methodTree struct {
	method string
	root   *node
}

func (t *table) add(rt *route) {
	if rt.path == "" { // a group's root, which has a path only in the routers above
		t.routes = append(t.routes, rt)
		return
	}
	if rt.host == "" {
		t.anyHost = t.anyHost.with(rt)
	} else {
		if t.byHost == nil {
			t.byHost = map[string]methodTrees{}
		}
		t.byHost[rt.host] = t.byHost[rt.host].with(rt)
	}
	t.routes = append(t.routes, rt)
}

// with adds rt to the routes of its host, or panics if it conflicts with one.
func (trees methodTrees) with(rt *route) methodTrees {
	for _, tree := range trees {
		tree.root.visitNear(rt.segments, func(old *route) {
			if why := conflict(rt.pattern, old.pattern); why != "" {
				panic(fmt.Errorf("brisk: the pattern %q (%s) conflicts with %q (%s): %s", rt.Text, rt.origin, old.Text, old.origin, why))
			}
		})
	}
	if trees.root(rt.method) == nil {
		trees = append(trees, methodTree{rt.method, new(node)})
	}
	trees.root(rt.method).insert(rt)
	return trees
}

func (trees methodTrees) root(method string) *node {
	for i := range trees {
		if trees[i].method == method {
			return trees[i].root
		}
	}
	return nil
}

// A target is what routes are chosen by. Its strings are views of the request.
type target struct {
	method string
	host   string // with its port
	path   string // clean and canonical
}

// match returns the best route for to, or nil, and leaves its values in m.
func (t *table) match(to *target, m *msgstate.Route) *route {
	m.Values = m.Values[:0]
	if t.byHost != nil {
		if rt := t.byHost[withoutPort(to.host)].match(to, m); rt != nil {
			return rt
		}
	}
	return t.anyHost.match(to, m)
}

func (trees methodTrees) match(to *target, m *msgstate.Route) *route {
	for method := to.method; ; {
		if root := trees.root(method); root != nil {
			if rt := root.match(to.path, 0, m); rt != nil {
				return rt
			}
		}
		switch method {
		case "":
			return nil
		case brisk.MethodHead:
			method = brisk.MethodGet
		default:
			method = ""
		}
	}
}

// matchesWithSlash reports whether a route names the path of to with a slash added. It spoils the values in m.
func (t *table) matchesWithSlash(to target, m *msgstate.Route) bool {
	if strings.HasSuffix(to.path, "/") {
		return false
	}
	slashed := append(append(mem.Get(len(to.path)+1), to.path...), '/')
	defer mem.Put(slashed)
	to.path = mem.String(slashed)
	rt := t.match(&to, m)
	return rt != nil && rt.names(m)
}

// names reports whether rt, which matched with the values in m, left nothing to an open end.
func (rt *route) names(m *msgstate.Route) bool {
	if rt.segments[len(rt.segments)-1].kind != anyRest {
		return true
	}
	rest := m.Values[len(m.Values)-1]
	return rest.Start == rest.End
}

// allowed returns the Allow field for the host and path of to, or "" if no method has a route there.
func (t *table) allowed(to target, m *msgstate.Route) string {
	var methods []string
	for _, tree := range slices.Concat(t.anyHost, t.byHost[withoutPort(to.host)]) {
		to.method = tree.method
		if t.match(&to, m) != nil || t.matchesWithSlash(to, m) {
			methods = append(methods, tree.method)
		}
	}
	if len(methods) == 0 {
		return ""
	}
	if slices.Contains(methods, brisk.MethodGet) {
		methods = append(methods, brisk.MethodHead)
	}
	methods = append(methods, brisk.MethodOptions)
	slices.Sort(methods)
	return strings.Join(slices.Compact(methods), ", ")
}

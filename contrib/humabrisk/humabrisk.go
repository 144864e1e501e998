// Package humabrisk serves the typed operations of Huma (github.com/danielgtaylor/huma/v2) on brisk's router.
// Huma binds and validates the input, and writes the OpenAPI document and a page of docs.
//
// Each operation is an ordinary route, so middleware, metrics and traces apply. Its context is
// [brisk.RequestCtx.Context], and the strings that it gets are safe to keep.
// The package imports brisk's public packages and Huma.
package humabrisk

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/danielgtaylor/huma/v2"
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
	"github.com/brisk/brisk/router"
)

// New returns an API whose operations are routes of r. If r is a group, or is mounted already,
// the document has the whole paths, and it and the docs are served under r's prefix.
//
// Huma's default JSON format follows jsonbody.SetCodec. An operation may return a *[brisk.StatusError].
func New(r *router.Router, config huma.Config) huma.API {
	a := newAdapter(r)
	for _, path := range []*string{&config.OpenAPIPath, &config.DocsPath, &config.SchemasPath} {
		if *path != "" {
			*path = a.prefix + *path
		}
	}
	config.Formats = withCodec(config.Formats)
	config.Transformers = slices.Concat([]huma.Transformer{translateError}, config.Transformers)
	api := huma.NewAPI(config, a)
	if a.prefix == "" {
		return api
	}
	return huma.NewGroup(api, a.prefix)
}

// Group returns an API whose operations are routes of group, inside its middleware. They stand in the document of api,
// and have its Huma middleware and transformers, but not its prefix or the modifiers of a huma.Group.
// It panics unless api comes from [New], for a router that has the same root as group.
func Group(api huma.API, group *router.Router) huma.API {
	a := newAdapter(group)
	if first, ok := innermost(api).Adapter().(*adapter); !ok || first.root != a.root {
		panic(errors.New("brisk: humabrisk.Group needs an API from humabrisk.New, and a group under the same router"))
	}
	return huma.NewGroup(regrouped{api, a}, a.prefix)
}

func innermost(api huma.API) huma.API {
	if group, ok := api.(*huma.Group); ok {
		return innermost(group.API)
	}
	return api
}

// A regrouped is an API whose operations go to another router.
type regrouped struct {
	huma.API
	adapter *adapter
}

func (r regrouped) Adapter() huma.Adapter { return r.adapter }

// Config is how Huma finds an API's settings.
func (r regrouped) Config() (config huma.Config) {
	if api, ok := r.API.(interface{ Config() huma.Config }); ok {
		config = api.Config()
	}
	return config
}

type adapter struct {
	router, root *router.Router
	prefix       string // of router; the paths that Handle gets start with it
}

func newAdapter(r *router.Router) *adapter {
	root, prefix := r.Root()
	return &adapter{r, root, prefix}
}

// Handle implements huma.Adapter.
func (a *adapter) Handle(op *huma.Operation, handler func(huma.Context)) {
	rt := &route{op: op, handler: handler, wildcards: map[string]string{}}
	path := strings.TrimPrefix(rt.translate(op.Path), a.prefix)
	if strings.HasSuffix(path, "/") {
		path += "{$}" // an operation has one path, not a subtree
	}
	serve := rt.serve
	if mayStream(op) {
		serve = rt.serveStream
	}
	a.router.Handle(strings.ToUpper(op.Method)+" "+path, serve)
}

// ServeHTTP implements huma.Adapter, for humatest and autopatch. No request of a brisk.Server passes here.
func (a *adapter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	(&adaptor.HTTPHandler{Handler: a.root.Serve}).ServeHTTP(w, r)
}

// A route is one operation.
type route struct {
	op        *huma.Operation
	handler   func(huma.Context)
	wildcards map[string]string // the router's names, by Huma's
}

func (rt *route) serve(ctx *brisk.RequestCtx) { rt.handler(&call{route: rt, ctx: ctx}) }

// translate makes the names of path's wildcards Go identifiers, as the router needs: {thing-id} becomes {thing_id}.
func (rt *route) translate(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if strings.Count(segment, "{") != 1 || segment[0] != '{' || !strings.HasSuffix(segment, "}") || segment == "{$}" {
			continue
		}
		name := strings.TrimSuffix(segment[1:len(segment)-1], "...")
		rt.wildcards[name] = strings.Map(func(c rune) rune {
			if unicode.IsLetter(c) || unicode.IsDigit(c) {
				return c
			}
			return '_'
		}, name)
		segments[i] = strings.Replace(segment, name, rt.wildcards[name], 1)
	}
	return strings.Join(segments, "/")
}

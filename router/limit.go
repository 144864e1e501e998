package router

import (
	"fmt"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
)

// WithBodyLimit returns a group, with no prefix, whose routes answer 413 to a body of more than maxBytes as it
// is sent. Of nested limits the innermost holds. Server.MaxRequestBodySize applies too, unless the Server
// uses [Router.RequestConfig]. It panics unless maxBytes is positive.
func (r *Router) WithBodyLimit(maxBytes int) *Router {
	if maxBytes <= 0 {
		panic(fmt.Errorf("brisk: the body limit is %d: it must be positive", maxBytes))
	}
	group := r.Group("")
	group.bodyLimit = maxBytes
	return group
}

// RequestConfig is a Server.HeaderReceived that gives the server the body limit of the request's route.
// That limit then replaces Server.MaxRequestBodySize, so it may be higher, and a body over it is not read.
func (r *Router) RequestConfig(header *brisk.RequestHeader) (config brisk.RequestConfig) {
	if header.IsGet() && header.ContentLength() == 0 {
		return config
	}
	req := brisk.AcquireRequest()
	defer brisk.ReleaseRequest(req)
	req.Header.SetHostBytes(header.Host())
	req.Header.SetRequestURIBytes(header.RequestURI())
	uri, m := req.URI(), &msgstate.Of(req).Route
	path, ok := appendCanonical(m.Path[:0], uri.PathOriginal())
	if m.Path = path; !ok || len(path) == 0 || path[0] != '/' {
		return config
	}
	if rt, _ := r.find(&target{mem.String(header.Method()), mem.String(uri.Host()), mem.String(path)}, m); rt != nil {
		config.MaxRequestBodySize = rt.bodyLimit
	}
	return config
}

package adaptor

import (
	"context"
	"net/http"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
)

// A requestContext is the cancellation of a request, with a copy of its user values.
type requestContext struct {
	parentContext
	values []userValue
	local  any
}

// parentContext keeps an embedded field from being named Context. Fiber v2 follows such fields
// by reflection, and panics at the root context, which is no pointer.
type parentContext = context.Context

type userValue struct{ name, value any }

// placeholderServer tells handlers that a server recovers their panics. Without one, httputil.ReverseProxy
// returns when its backend fails in the middle of a body, which would then pass for a whole one.
var placeholderServer = new(http.Server)

func newRequestContext(parent context.Context, ctx *brisk.RequestCtx) *requestContext {
	c := &requestContext{parentContext: parent, local: ctx.LocalAddr()}
	ctx.VisitUserValuesAll(func(name, value any) {
		if text, ok := name.(string); ok {
			name = strings.Clone(text)
		}
		c.values = append(c.values, userValue{name, value})
	})
	return c
}

func (c *requestContext) Value(key any) any {
	if text, ok := key.([]byte); ok {
		key = mem.String(text)
	}
	for _, v := range c.values {
		if v.name == key {
			return v.value
		}
	}
	switch key {
	case http.LocalAddrContextKey:
		return c.local
	case http.ServerContextKey:
		return placeholderServer
	}
	return c.parentContext.Value(key)
}

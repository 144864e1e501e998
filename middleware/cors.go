package middleware

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/wire/fields"
)

// CORSConfig configures [CORS]. The zero value allows no origin.
type CORSConfig struct {
	// Origins may read responses. Each is like "https://example.com" or "https://*.example.com"; "*" is any.
	Origins []string
	// Methods may be used besides GET, HEAD and POST. Nil means PUT, PATCH and DELETE.
	Methods []string
	// Headers may be sent besides those that browsers always allow; "*" is any. Nil means Content-Type and Authorization.
	Headers []string
	// ExposeHeaders are the response fields that scripts may read, besides those that they always can.
	ExposeHeaders []string
	// Credentials lets requests carry cookies. It cannot go with "*" in Origins or ExposeHeaders.
	Credentials bool
	// MaxAge is how long a browser may remember a preflight's answer, by default 10 minutes. Negative forbids that.
	MaxAge time.Duration
}

// CORS lets the scripts of other origins read responses. It answers preflights itself, with 204 or
// 403, so it goes outside authentication. It stops no other request: see [CrossOriginProtection].
func CORS(config CORSConfig) Middleware {
	c := newCORS(config)
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			origin := requestField(ctx, brisk.HeaderOrigin)
			if origin != "" && ctx.IsOptions() && requestField(ctx, brisk.HeaderAccessControlRequestMethod) != "" {
				c.preflight(ctx, c.grant(origin))
				return
			}
			granted := c.grant(origin)
			if x := exchange.Of(ctx); x.Explains() {
				c.keep(x, granted)
			}
			resp := callNext(ctx, next)
			if resp == nil {
				return
			}
			c.allow(resp, granted)
			if granted != "" && c.exposed != "" {
				resp.Header.Set(brisk.HeaderAccessControlExposeHeaders, c.exposed)
			}
		}
	}
}

type cors struct {
	origins                  originSet
	anyOrigin, anyHeader     bool
	credentials              bool
	methods                  []string
	headers, exposed, maxAge string
}

func newCORS(config CORSConfig) *cors {
	if config.Methods == nil {
		config.Methods = []string{brisk.MethodPut, brisk.MethodPatch, brisk.MethodDelete}
	}
	if config.Headers == nil {
		config.Headers = []string{brisk.HeaderContentType, brisk.HeaderAuthorization}
	}
	config.check()
	return &cors{
		origins:     newOriginSet("CORS", slices.DeleteFunc(slices.Clone(config.Origins), func(o string) bool { return o == "*" })),
		anyOrigin:   slices.Contains(config.Origins, "*"),
		anyHeader:   slices.Contains(config.Headers, "*"),
		credentials: config.Credentials,
		methods:     append([]string{brisk.MethodGet, brisk.MethodHead, brisk.MethodPost}, config.Methods...),
		headers:     strings.Join(config.Headers, ", "),
		exposed:     strings.Join(config.ExposeHeaders, ", "),
		maxAge:      strconv.FormatInt(wholeSeconds(max(0, cmp.Or(config.MaxAge, 10*time.Minute))), 10),
	}
}

func (c *CORSConfig) check() {
	if c.Credentials && slices.Contains(c.Origins, "*") {
		badConfig("CORS", `Credentials with the origin "*" would let every site act as your users: list the origins`)
	}
	if c.Credentials && slices.Contains(c.ExposeHeaders, "*") {
		badConfig("CORS", `browsers ignore "*" in ExposeHeaders if Credentials is set: list the fields`)
	}
	for _, method := range c.Methods {
		if !fields.IsToken(method) || method == "*" || method != strings.ToUpper(method) {
			badConfig("CORS", "%q in Methods is not one method in upper case", method)
		}
	}
	for _, name := range slices.Concat(c.Headers, c.ExposeHeaders) {
		if !fields.IsToken(name) {
			badConfig("CORS", "%q is not a field name", name)
		}
	}
}

// grant returns the value of Access-Control-Allow-Origin, or "". It is safe to keep.
func (c *cors) grant(origin string) string {
	switch {
	case c.anyOrigin:
		return "*"
	case c.origins.has(origin):
		return strings.Clone(origin)
	}
	return ""
}

func (c *cors) allow(resp *brisk.Response, granted string) {
	if !c.anyOrigin {
		varyBy(resp, brisk.HeaderOrigin)
	}
	if granted == "" {
		return
	}
	resp.Header.Set(brisk.HeaderAccessControlAllowOrigin, granted)
	if c.credentials {
		resp.Header.Set(brisk.HeaderAccessControlAllowCredentials, "true")
	}
}

// keep names the fields of an ordinary response, for a refusal that the server writes in its place.
func (c *cors) keep(x *exchange.Exchange, granted string) {
	if !c.anyOrigin {
		x.KeepField(brisk.HeaderVary, brisk.HeaderOrigin)
	}
	if granted == "" {
		return
	}
	x.KeepField(brisk.HeaderAccessControlAllowOrigin, granted)
	if c.credentials {
		x.KeepField(brisk.HeaderAccessControlAllowCredentials, "true")
	}
	if c.exposed != "" {
		x.KeepField(brisk.HeaderAccessControlExposeHeaders, c.exposed)
	}
}

func (c *cors) preflight(ctx *brisk.RequestCtx, granted string) {
	resp, method := &ctx.Response, requestField(ctx, brisk.HeaderAccessControlRequestMethod)
	if headers, ok := c.askedHeaders(ctx); granted == "" || !ok || !slices.Contains(c.methods, method) {
		granted = ""
		refuse(ctx, brisk.StatusForbidden, nil)
	} else {
		resp.ResetBody()
		resp.SetStatusCode(brisk.StatusNoContent)
		resp.Header.Set(brisk.HeaderAccessControlAllowMethods, method)
		resp.Header.Set(brisk.HeaderAccessControlMaxAge, c.maxAge)
		if headers != "" {
			resp.Header.Set(brisk.HeaderAccessControlAllowHeaders, headers)
		}
	}
	c.allow(resp, granted)
	varyBy(resp, brisk.HeaderAccessControlRequestMethod)
	varyBy(resp, brisk.HeaderAccessControlRequestHeaders)
}

// askedHeaders lists the fields that a preflight asks for, and reports whether all are allowed.
func (c *cors) askedHeaders(ctx *brisk.RequestCtx) (list string, ok bool) {
	var names []string
	for line := range fieldLines(ctx, brisk.HeaderAccessControlRequestHeaders) {
		for name := range strings.SplitSeq(line, ",") {
			name = fields.TrimSpace(name)
			if name == "" {
				continue
			}
			if !fields.IsToken(name) || !c.anyHeader && !fields.HasToken(c.headers, name) {
				return "", false
			}
			names = append(names, name)
		}
	}
	return strings.Join(names, ", "), true
}

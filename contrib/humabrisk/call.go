package humabrisk

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/queryparam"
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/router"
)

// Unwrap returns the request behind ctx, for Huma middleware and resolvers. It is valid until the operation returns
// or first flushes; after a flush, Unwrap returns a copy with the request's header and user values, and no response.
// It panics if ctx is another adapter's.
func Unwrap(ctx huma.Context) *brisk.RequestCtx {
	c := callOf(ctx)
	if c == nil {
		panic(errors.New("brisk: humabrisk.Unwrap got the context of another adapter"))
	}
	return c.ctx
}

func callOf(ctx huma.Context) *call {
	if wrapper, ok := ctx.(interface{ Unwrap() huma.Context }); ok {
		return callOf(wrapper.Unwrap())
	}
	c, _ := ctx.(*call)
	return c
}

// A call is one request as a huma.Context. It belongs to the operation's goroutine.
type call struct {
	route  *route
	ctx    *brisk.RequestCtx
	stream *stream // nil unless the operation may stream its response
	status int
	query  string    // a copy, made on first use
	body   io.Reader // nil before its first use
	buffer bytes.Reader
}

func (c *call) Operation() *huma.Operation { return c.route.op }

func (c *call) Context() context.Context { return c.ctx.Context() }

func (c *call) TLS() *tls.ConnectionState {
	if c.stream.begun() {
		return c.stream.tls
	}
	return c.ctx.TLSConnectionState()
}

func (c *call) Version() huma.ProtoVersion {
	protocol := string(c.ctx.Request.Header.Protocol())
	major, minor, ok := http.ParseHTTPVersion(protocol)
	if !ok { // "HTTP/2"
		major, minor, _ = http.ParseHTTPVersion(protocol + ".0")
	}
	return huma.ProtoVersion{Proto: protocol, ProtoMajor: major, ProtoMinor: minor}
}

func (c *call) Method() string { return string(c.ctx.Method()) }

func (c *call) Host() string { return string(c.ctx.Host()) }

func (c *call) RemoteAddr() string { return c.ctx.RemoteAddr().String() }

func (c *call) URL() url.URL {
	u := url.URL{RawQuery: c.rawQuery()}
	escaped := string(c.ctx.URI().PathOriginal())
	if u.Path, _ = url.PathUnescape(escaped); u.Path != escaped { // the router has refused bad escapes
		u.RawPath = escaped
	}
	return u
}

func (c *call) Param(name string) string {
	if c.stream.begun() {
		return c.stream.params[name]
	}
	return router.Param(c.ctx, c.route.wildcards[name])
}

// Query uses Huma's parser, so that a query means the same as with its other adapters.
func (c *call) Query(name string) string { return queryparam.Get(c.rawQuery(), name) }

func (c *call) rawQuery() string {
	if c.query == "" {
		c.query = string(c.ctx.URI().QueryString())
	}
	return c.query
}

func (c *call) Header(name string) string {
	value := c.ctx.Request.Header.Peek(name)
	if string(value) == "application/json" { // saves most requests an allocation or two
		return "application/json"
	}
	return string(value)
}

func (c *call) EachHeader(visit func(name, value string)) {
	for name, value := range c.ctx.Request.Header.All() {
		visit(string(name), string(value))
	}
}

func (c *call) BodyReader() io.Reader {
	if c.body != nil {
		return c.body
	}
	if c.body = c.ctx.RequestBodyStream(); c.body != nil {
		return c.body
	}
	body := c.ctx.PostBody()
	if c.stream != nil { // the operation may outlive the request
		body = bytes.Clone(body)
	}
	c.buffer.Reset(body)
	c.body = &c.buffer
	return c.body
}

var errEncodedForm = errors.New("a form must have no Content-Encoding")

// GetMultipartForm refuses a compressed form, whose size no limit of the route would bound.
func (c *call) GetMultipartForm() (*multipart.Form, error) {
	if len(c.ctx.Request.Header.ContentEncoding()) > 0 {
		return nil, errEncodedForm
	}
	return c.ctx.MultipartForm()
}

// SetReadDeadline has nothing to do for a body that the server has read already.
func (c *call) SetReadDeadline(deadline time.Time) error {
	switch {
	case c.stream.begun():
		return http.ErrNotSupported
	case c.ctx.Request.IsBodyStream():
		return c.ctx.SetReadDeadline(deadline)
	}
	return nil
}

func (c *call) SetStatus(code int) {
	c.status = code
	c.ctx.SetStatusCode(code)
}

func (c *call) Status() int { return c.status }

func (c *call) SetHeader(name, value string) { c.ctx.Response.Header.Set(name, value) }

func (c *call) AppendHeader(name, value string) { c.ctx.Response.Header.Add(name, value) }

func (c *call) BodyWriter() io.Writer {
	if c.stream != nil {
		return c.stream
	}
	return c.ctx
}

package brisk

import (
	"io"

	"github.com/brisk/brisk/internal/location"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// SetStatusCode sets the response's status, which is 200 by default.
func (ctx *RequestCtx) SetStatusCode(statusCode int) { ctx.Response.SetStatusCode(statusCode) }

// SetContentType sets the response's Content-Type.
func (ctx *RequestCtx) SetContentType(contentType string) {
	ctx.Response.Header.SetContentType(contentType)
}

// SetContentTypeBytes is SetContentType for bytes, which it copies.
func (ctx *RequestCtx) SetContentTypeBytes(contentType []byte) {
	ctx.Response.Header.SetContentTypeBytes(contentType)
}

// SetConnectionClose makes this response the connection's last.
func (ctx *RequestCtx) SetConnectionClose() { ctx.Response.SetConnectionClose() }

// SetBody makes a copy of body the response's body.
func (ctx *RequestCtx) SetBody(body []byte) { ctx.Response.SetBody(body) }

// SetBodyString is SetBody for a string.
func (ctx *RequestCtx) SetBodyString(body string) { ctx.Response.SetBodyString(body) }

// Write appends p to the response's body. Nothing is sent before the handler returns, so it never fails.
func (ctx *RequestCtx) Write(p []byte) (int, error) {
	ctx.Response.AppendBody(p)
	return len(p), nil
}

// WriteString is Write for a string.
func (ctx *RequestCtx) WriteString(s string) (int, error) {
	ctx.Response.AppendBodyString(s)
	return len(s), nil
}

// ResetBody empties the response's body.
func (ctx *RequestCtx) ResetBody() { ctx.Response.ResetBody() }

// SetBodyStream has the response's body read from bodyStream after the handler returns, as fast as the
// peer takes it. bodySize is its exact size, or negative if that is unknown. An io.Closer is closed afterwards.
func (ctx *RequestCtx) SetBodyStream(bodyStream io.Reader, bodySize int) {
	ctx.Response.SetBodyStream(bodyStream, bodySize)
}

// SetBodyStreamWriter has sw write the response's body, on a goroutine of its own.
// sw must not use ctx, and must return when a write or a flush fails.
func (ctx *RequestCtx) SetBodyStreamWriter(sw StreamWriter) { ctx.Response.SetBodyStreamWriter(sw) }

// IsBodyStream reports whether the response's body is a stream.
func (ctx *RequestCtx) IsBodyStream() bool { return ctx.Response.IsBodyStream() }

// Success sets the response's Content-Type and body.
func (ctx *RequestCtx) Success(contentType string, body []byte) {
	ctx.SetContentType(contentType)
	ctx.SetBody(body)
}

// SuccessString is Success for a string.
func (ctx *RequestCtx) SuccessString(contentType, body string) {
	ctx.SetContentType(contentType)
	ctx.SetBodyString(body)
}

// Error replaces the whole response, header included, with a status and a plain-text message.
func (ctx *RequestCtx) Error(msg string, statusCode int) {
	ctx.Response.Reset()
	ctx.SetStatusCode(statusCode)
	ctx.SuccessString(fields.DefaultResponseType, msg)
}

// NotFound replaces the whole response with a 404.
func (ctx *RequestCtx) NotFound() {
	ctx.Response.Reset()
	ctx.SetStatusCode(StatusNotFound)
	ctx.SetBodyString("404 Page not found")
}

// NotModified replaces the whole response with a 304.
func (ctx *RequestCtx) NotModified() {
	ctx.Response.Reset()
	ctx.SetStatusCode(StatusNotModified)
}

// Redirect sets Location to uri, made absolute against the request's URI. Its path keeps its escapes, and
// a uri such as "mailto:a@example.com" is sent as it is. Any status but 301, 302, 303, 307 and 308 becomes 302.
func (ctx *RequestCtx) Redirect(uri string, statusCode int) {
	ctx.RedirectBytes(mem.Bytes(uri), statusCode)
}

// RedirectBytes is Redirect for bytes.
func (ctx *RequestCtx) RedirectBytes(uri []byte, statusCode int) {
	if !HasNonHTTPSchemeWithoutAuthority(uri) {
		absolute := AcquireURI()
		defer ReleaseURI(absolute)
		ctx.URI().CopyTo(absolute)
		absolute.DisablePathNormalizing = true
		_ = location.Resolve(absolute, uri) // Redirect has no error to return
		uri = absolute.FullURI()
	}
	ctx.Response.Header.SetBytesV(HeaderLocation, uri)
	if !StatusCodeIsRedirect(statusCode) {
		statusCode = StatusFound
	}
	ctx.SetStatusCode(statusCode)
}

// EarlyHints sends the response's Link fields at once, in a 103 response, so that a browser can
// start loading them. It does nothing if there are none, or if the peer speaks HTTP/1.0.
func (ctx *RequestCtx) EarlyHints() error { return ctx.live().SendHints(&ctx.Request, &ctx.Response) }

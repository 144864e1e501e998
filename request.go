package brisk

import (
	"io"
	"mime/multipart"
	"time"
)

// Method returns the request's method.
func (ctx *RequestCtx) Method() []byte { return ctx.Request.Header.Method() }

// IsGet reports whether the method is GET.
func (ctx *RequestCtx) IsGet() bool { return ctx.Request.Header.IsGet() }

// IsHead reports whether the method is HEAD.
func (ctx *RequestCtx) IsHead() bool { return ctx.Request.Header.IsHead() }

// IsPost reports whether the method is POST.
func (ctx *RequestCtx) IsPost() bool { return ctx.Request.Header.IsPost() }

// IsPut reports whether the method is PUT.
func (ctx *RequestCtx) IsPut() bool { return ctx.Request.Header.IsPut() }

// IsPatch reports whether the method is PATCH.
func (ctx *RequestCtx) IsPatch() bool { return ctx.Request.Header.IsPatch() }

// IsDelete reports whether the method is DELETE.
func (ctx *RequestCtx) IsDelete() bool { return ctx.Request.Header.IsDelete() }

// IsOptions reports whether the method is OPTIONS.
func (ctx *RequestCtx) IsOptions() bool { return ctx.Request.Header.IsOptions() }

// IsConnect reports whether the method is CONNECT.
func (ctx *RequestCtx) IsConnect() bool { return ctx.Request.Header.IsConnect() }

// IsTrace reports whether the method is TRACE.
func (ctx *RequestCtx) IsTrace() bool { return ctx.Request.Header.IsTrace() }

// IsQuery reports whether the method is QUERY.
func (ctx *RequestCtx) IsQuery() bool { return ctx.Request.Header.IsQuery() }

// RequestURI returns the request's target as it was received.
func (ctx *RequestCtx) RequestURI() []byte { return ctx.Request.Header.RequestURI() }

// URI returns the request's URI, which is parsed on first use.
func (ctx *RequestCtx) URI() *URI { return ctx.Request.URI() }

// Path returns the URI's path, decoded and without dot segments.
func (ctx *RequestCtx) Path() []byte { return ctx.URI().Path() }

// Host returns the URI's host in lower case, with its port if it has one.
func (ctx *RequestCtx) Host() []byte { return ctx.URI().Host() }

// QueryArgs returns the arguments of the URI's query.
func (ctx *RequestCtx) QueryArgs() *Args { return ctx.URI().QueryArgs() }

// Referer returns the Referer field.
func (ctx *RequestCtx) Referer() []byte { return ctx.Request.Header.Referer() }

// UserAgent returns the User-Agent field.
func (ctx *RequestCtx) UserAgent() []byte { return ctx.Request.Header.UserAgent() }

// IfModifiedSince reports whether lastModified is a second or more after the
// request's If-Modified-Since, or the request has no valid one.
func (ctx *RequestCtx) IfModifiedSince(lastModified time.Time) bool {
	field := ctx.Request.Header.Peek(HeaderIfModifiedSince)
	if len(field) == 0 {
		return true
	}
	since, err := ParseHTTPDate(field)
	return err != nil || lastModified.Truncate(time.Second).After(since)
}

// PostBody returns the request's body. If that is a stream, it reads all of it into memory.
func (ctx *RequestCtx) PostBody() []byte { return ctx.Request.Body() }

// RequestBodyStream returns the body of a server with StreamRequestBody, or nil if the request declares
// none. A body that is cut short ends with io.ErrUnexpectedEOF. It can be read until the response ends.
func (ctx *RequestCtx) RequestBodyStream() io.Reader { return ctx.Request.BodyStream() }

// PostArgs returns the arguments of a urlencoded body.
func (ctx *RequestCtx) PostArgs() *Args { return ctx.Request.PostArgs() }

// MultipartForm returns the form in a multipart/form-data body, or ErrNoMultipartForm.
// Its files are removed when the response ends; keep one with SaveMultipartFile.
func (ctx *RequestCtx) MultipartForm() (*multipart.Form, error) { return ctx.Request.MultipartForm() }

// MultipartFormWithLimit is MultipartForm for a body of at most maxBodySize bytes, if that is positive.
func (ctx *RequestCtx) MultipartFormWithLimit(maxBodySize int) (*multipart.Form, error) {
	return ctx.Request.MultipartFormWithLimit(maxBodySize)
}

// FormFile returns the first file of MultipartForm under key, or ErrMissingFile.
func (ctx *RequestCtx) FormFile(key string) (*multipart.FileHeader, error) {
	form, err := ctx.MultipartForm()
	if err != nil {
		return nil, err
	}
	if len(form.File[key]) == 0 {
		return nil, ErrMissingFile
	}
	return form.File[key][0], nil
}

// FormValueFunc finds the form value for a key.
type FormValueFunc func(*RequestCtx, string) []byte

// FormValue returns the first value for key that is not empty, looking in the query and then in the
// body, urlencoded or multipart. Server.FormValueFunc can replace that search.
func (ctx *RequestCtx) FormValue(key string) []byte {
	if s := ctx.server; s != nil && s.FormValueFunc != nil {
		return s.FormValueFunc(ctx, key)
	}
	if value := ctx.QueryArgs().Peek(key); len(value) > 0 {
		return value
	}
	return ctx.bodyValue(key)
}

// NetHttpFormValueFunc is a FormValueFunc that looks in the body before the query, as net/http does.
var NetHttpFormValueFunc = func(ctx *RequestCtx, key string) []byte { //nolint:staticcheck,revive // fasthttp's spelling
	if value := ctx.bodyValue(key); value != nil {
		return value
	}
	if value := ctx.QueryArgs().Peek(key); len(value) > 0 {
		return value
	}
	return nil
}

func (ctx *RequestCtx) bodyValue(key string) []byte {
	if value := ctx.PostArgs().Peek(key); len(value) > 0 {
		return value
	}
	if form, err := ctx.MultipartForm(); err == nil && len(form.Value[key]) > 0 {
		return []byte(form.Value[key][0])
	}
	return nil
}

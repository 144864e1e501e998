package brisk

import (
	"mime/multipart"
)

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

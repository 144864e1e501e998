package jsonbody

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/internal/jsoncodec"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/positive"
	"github.com/brisk/brisk/internal/wire/fields"
)

const (
	defaultMaxBytes = 1 << 20
	whitespace      = " \t\r\n"
)

// A Binder is [Bind] with other settings.
type Binder struct {
	// MaxBytes limits the body, both as it was sent and decompressed. Zero or less means 1 MB.
	MaxBytes int
	// AllowUnknownFields skips a member for which a struct has no field, instead of refusing it.
	AllowUnknownFields bool
}

// Bind decodes the request's body, one JSON value of at most 1 MB, into what v points to. That is
// then safe to keep, but after an error it may be partly filled.
//
// A fault of the request is an [*Error]: 415 unless Content-Type is JSON and any Content-Encoding is known,
// 413 for a body over the limit, and otherwise 400. A member for which a struct has no field is a fault.
// So is a body that is empty, is not UTF-8, or is null for a struct. The error of a type's own UnmarshalJSON or
// UnmarshalText is passed on to the client, and at most 200 bytes of it or of a name are repeated.
func Bind(ctx *brisk.RequestCtx, v any) error { return Binder{}.Bind(ctx, v) }

// Bind is the function [Bind] with b's settings.
func (b Binder) Bind(ctx *brisk.RequestCtx, v any) error {
	if target := reflect.ValueOf(v); target.Kind() != reflect.Pointer || target.IsNil() {
		return fmt.Errorf("brisk: Bind needs a pointer that is not nil, and got %T", v)
	}
	// A page on another site cannot send this type unasked, so the check also stops forged requests.
	if !isJSON(string(ctx.Request.Header.ContentType())) {
		return &Error{Status: brisk.StatusUnsupportedMediaType, Message: "the Content-Type must be application/json"}
	}
	limit := min(positive.Or(b.MaxBytes, defaultMaxBytes), math.MaxInt-1)
	body, err := readBody(&ctx.Request, limit)
	if err != nil {
		return err
	}
	return b.decode(body, v)
}

func isJSON(contentType string) bool {
	mediaType, _, _ := strings.Cut(contentType, ";")
	mediaType = strings.ToLower(fields.TrimSpace(mediaType))
	return mediaType == "application/json" || strings.HasPrefix(mediaType, "application/") && strings.HasSuffix(mediaType, "+json")
}

func readBody(req *brisk.Request, limit int) (body []byte, err error) {
	coding, known := codec.Identity, true
	if name := req.Header.ContentEncoding(); len(name) > 0 {
		coding, known = codec.Parse(mem.String(name))
	}
	switch {
	case !known:
		return nil, &Error{Status: brisk.StatusUnsupportedMediaType, Message: "the Content-Encoding is not supported"}
	case req.IsBodyStream():
		body, err = io.ReadAll(io.LimitReader(req.BodyStream(), int64(limit)+1))
	default:
		body = req.Body()
	}
	if err == nil && len(body) <= limit && coding != codec.Identity {
		body, err = coding.AppendDecoded(nil, body, limit)
	}
	switch {
	case len(body) > limit || errors.Is(err, brisk.ErrBodyTooLarge):
		return nil, &Error{Status: brisk.StatusRequestEntityTooLarge, Message: fmt.Sprintf("the body is over the limit of %d bytes", limit)}
	case err != nil:
		return nil, badBody("is cut short or damaged")
	}
	return body, nil
}

func (b Binder) decode(body []byte, v any) error {
	if !utf8.Valid(body) { // the decoder would replace such bytes without a word
		return badBody("is not UTF-8")
	}
	custom := jsoncodec.Custom.Load()
	if custom == nil {
		return b.decodeStandard(body, v)
	}
	unmarshal := custom.UnmarshalStrict
	if b.AllowUnknownFields {
		unmarshal = custom.Unmarshal
	}
	refusal := unmarshal(body, v)
	if refusal == nil {
		return checkNotNull(body, v)
	}
	if err := b.decodeStandard(body, v); err != nil {
		return err
	}
	return badBody("is not valid: " + shorten(refusal.Error()))
}

// decodeStandard uses encoding/json, whose errors can be explained.
func (b Binder) decodeStandard(body []byte, v any) error {
	decoder := b.decoder(body)
	err := decoder.Decode(v)
	end := decoder.InputOffset()
	switch syntax, isSyntax := errors.AsType[*json.SyntaxError](err); {
	case err != nil && end > 0: // the decoder took a whole value
		return b.explain(body, reflect.TypeOf(v).Elem(), err)
	case isSyntax:
		return badBody(fmt.Sprintf("is not JSON: %v at byte %d", syntax, syntax.Offset))
	case err == io.EOF:
		return badBody("is empty")
	case err != nil:
		return badBody("ends in the middle of a value")
	case len(bytes.TrimLeft(body[end:], whitespace)) > 0:
		return badBody(fmt.Sprintf("goes on after its value, which ends at byte %d", end))
	}
	return checkNotNull(body, v)
}

func checkNotNull(body []byte, v any) error {
	if string(bytes.Trim(body, whitespace)) == "null" && reflect.TypeOf(v).Elem().Kind() == reflect.Struct {
		return badBody("must not be null")
	}
	return nil
}

func (b Binder) decoder(body []byte) *json.Decoder {
	decoder := json.NewDecoder(bytes.NewReader(body))
	if !b.AllowUnknownFields {
		decoder.DisallowUnknownFields()
	}
	return decoder
}

func badBody(problem string) *Error {
	return &Error{Status: brisk.StatusBadRequest, Message: "the body " + problem}
}

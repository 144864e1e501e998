package jsonbody

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/brisk/brisk"
)

// maxEcho is the most bytes of a request that an error's field or message repeats.
const maxEcho = 200

// explain turns the error of decoding well-formed JSON into one in the terms of JSON, not of Go.
func (b Binder) explain(body []byte, t reflect.Type, cause error) *Error {
	field, err := b.locate(body, t)
	if err == nil {
		err = cause
	}
	e := &Error{Status: brisk.StatusBadRequest, Field: shorten(field), Message: "is not valid: " + shorten(err.Error())}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		e.Message = "must be " + describe(mismatch.Type)
		if mismatch.Field != "" {
			e.Field = shorten(strings.TrimPrefix(field+"."+mismatch.Field, "."))
		}
	} else if own, ok := errors.AsType[*Error](err); ok {
		e.Message = own.Message
	} else if _, ok := errors.AsType[*time.ParseError](err); ok {
		e.Message = `must be a time such as "2006-01-02T15:04:05Z"`
	} else if err == errUnknownField {
		e.Message = "is not a known field"
	}
	if e.Field == "" {
		return badBody(e.Message)
	}
	return e
}

// describe says which JSON values fit t.
func describe(t reflect.Type) string {
	zero := reflect.Zero(t)
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return describe(t.Elem())
	case kind == reflect.String, reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "a string"
	case kind == reflect.Bool:
		return "true or false"
	case zero.CanInt():
		most := int64(math.MaxInt64) >> (64 - t.Bits())
		return fmt.Sprintf("an integer from %d to %d", -most-1, most)
	case zero.CanUint():
		return fmt.Sprintf("an integer from 0 to %d", uint64(math.MaxUint64)>>(64-t.Bits()))
	case zero.CanFloat():
		return fmt.Sprintf("a number that fits %d bits", t.Bits())
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "a string in base64"
	case kind == reflect.Slice, kind == reflect.Array:
		return "an array"
	case kind == reflect.Struct, kind == reflect.Map:
		return "an object"
	}
	return "null"
}

func shorten(text string) string {
	if len(text) <= maxEcho {
		return text
	}
	return strings.ToValidUTF8(text[:maxEcho], "") + "…"
}

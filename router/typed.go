package router

import (
	"fmt"
	"math"
	"reflect"
	"strconv"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
)

// Scalar is the types that a parameter can be read as. Numbers are decimal and finite,
// and a bool is what [strconv.ParseBool] takes.
type Scalar interface {
	~string | ~bool | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// ParamAs returns the named wildcard as a T. If it is none, the error is a *[brisk.StatusError]
// with 400 that names it. A name that the pattern lacks is the program's mistake, and gives a plain error.
func ParamAs[T Scalar](ctx *brisk.RequestCtx, name string) (value T, err error) {
	text := ParamBytes(ctx, name)
	if text == nil {
		return value, fmt.Errorf("brisk: the pattern %q has no wildcard named %q", Pattern(ctx), name)
	}
	return parse[T](text, "path.", name)
}

// QueryAs returns the first query argument of that name as a T. If it is missing, empty or no T,
// the error is a *[brisk.StatusError] with 400 that names it.
func QueryAs[T Scalar](ctx *brisk.RequestCtx, name string) (value T, err error) {
	text := ctx.QueryArgs().Peek(name)
	if len(text) == 0 {
		return value, badParameter("query."+name, "is required")
	}
	return parse[T](text, "query.", name)
}

// QueryOr is [QueryAs] that returns fallback if the argument is missing or empty.
func QueryOr[T Scalar](ctx *brisk.RequestCtx, name string, fallback T) (T, error) {
	text := ctx.QueryArgs().Peek(name)
	if len(text) == 0 {
		return fallback, nil
	}
	return parse[T](text, "query.", name)
}

func parse[T Scalar](text []byte, place, name string) (value T, err error) {
	if want := setScalar(reflect.ValueOf(&value).Elem(), reflect.TypeFor[T](), text); want != "" {
		err = badParameter(place+name, "must be "+want)
	}
	return value, err
}

// setScalar sets v, whose type is t, from text. If it cannot, it returns what the text should have been.
func setScalar(v reflect.Value, t reflect.Type, text []byte) (want string) {
	switch view := mem.String(text); {
	case v.CanInt():
		n, err := strconv.ParseInt(view, 10, t.Bits())
		if err != nil {
			most := int64(math.MaxInt64) >> (64 - t.Bits())
			return fmt.Sprintf("an integer from %d to %d", -most-1, most)
		}
		v.SetInt(n)
	case v.CanUint():
		n, err := strconv.ParseUint(view, 10, t.Bits())
		if err != nil {
			return fmt.Sprintf("an integer from 0 to %d", uint64(math.MaxUint64)>>(64-t.Bits()))
		}
		v.SetUint(n)
	case v.CanFloat():
		n, err := strconv.ParseFloat(view, t.Bits())
		if err != nil || !decimalBytes.HasAll(text) {
			return fmt.Sprintf("a number that fits %d bits", t.Bits())
		}
		v.SetFloat(n)
	case v.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(view)
		if err != nil {
			return "true or false"
		}
		v.SetBool(b)
	default:
		v.SetString(string(text))
	}
	return ""
}

// decimalBytes leaves out the other forms that ParseFloat takes: NaN, Inf and hexadecimal.
var decimalBytes = bytesconv.SetOf("0123456789+-.eE")

func badParameter(field, message string) error {
	return &brisk.StatusError{Status: brisk.StatusBadRequest, Field: field, Message: message}
}

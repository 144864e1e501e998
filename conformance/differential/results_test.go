package differential

import (
	"fmt"
	"go/token"
	"io"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/brisk/brisk/message"
)

// errorTwins are the errors that programs compare with. Any other is told only by its exported type.
var errorTwins = map[string][2]error{
	"EOF":                   {io.EOF, io.EOF},
	"ErrNoArgValue":         {message.ErrNoArgValue, fasthttp.ErrNoArgValue},
	"ErrBadTrailer":         {message.ErrBadTrailer, fasthttp.ErrBadTrailer},
	"ErrBodyTooLarge":       {message.ErrBodyTooLarge, fasthttp.ErrBodyTooLarge},
	"ErrNoMultipartForm":    {message.ErrNoMultipartForm, fasthttp.ErrNoMultipartForm},
	"ErrNoCookies":          {message.ErrNoCookies, fasthttp.ErrNoCookies},
	"ErrInvalidCookieValue": {message.ErrInvalidCookieValue, fasthttp.ErrInvalidCookieValue},
	"ErrorInvalidURI":       {message.ErrorInvalidURI, fasthttp.ErrorInvalidURI},
}

// noError describes a nil error, and any other nil interface or pointer.
const noError = "<nil>"

func describeAll(values []reflect.Value, nilMatters bool) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = describe(v, nilMatters)
	}
	return strings.Join(texts, ", ")
}

// describe gives a result as text that does not depend on the library it came from.
func describe(v reflect.Value, nilMatters bool) string {
	if text, ok := describeDynamic(v.Interface()); ok {
		return text
	}
	switch x := v.Interface().(type) {
	case error:
		return describeError(x)
	case time.Time:
		return x.Format(time.RFC3339Nano)
	case string:
		if errorText.MatchString(x) {
			return "error"
		}
		return fmt.Sprintf("%q", withoutDate(x))
	}
	switch s := subjects[v.Type()]; {
	case s != nil && !v.IsNil():
		return s.describe(v)
	case v.Kind() == reflect.Slice:
		return describeSlice(v, nilMatters)
	case v.Kind() == reflect.Func: // an iterator
		yield, seen := recorder(v.Type().In(0), -1)
		v.Call([]reflect.Value{yield})
		return seen()
	case v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer:
		if v.IsNil() {
			return noError
		}
		return "not nil"
	}
	return fmt.Sprint(v)
}

func describeSlice(v reflect.Value, nilMatters bool) string {
	if nilMatters && v.IsNil() {
		return "nil"
	}
	if v.Type().Elem().Kind() == reflect.Uint8 {
		return fmt.Sprintf("%q", withoutDate(string(v.Bytes())))
	}
	var items []reflect.Value
	for _, item := range v.Seq2() {
		items = append(items, item)
	}
	return "[" + describeAll(items, false) + "]"
}

func describeError(err error) string {
	for name, twins := range errorTwins {
		if err == twins[0] || err == twins[1] { //nolint:errorlint // programs compare these with ==
			return name
		}
	}
	if v := reflect.ValueOf(err); v.Kind() == reflect.String && token.IsExported(v.Type().Name()) {
		return fmt.Sprintf("%s(%q)", v.Type().Name(), v.String())
	}
	return "error"
}

func (s *subject) describe(v reflect.Value) string {
	texts := make([]string, len(s.state))
	for i, getter := range s.state {
		_, outcome := s.apply(v, step{path: getter}, 1)
		texts[i] = getter + ":" + outcome
	}
	return "{" + strings.Join(texts, " ") + "}"
}

// recorder makes a callback of type t that notes its arguments, and returns false on call number stop.
func recorder(t reflect.Type, stop int) (f reflect.Value, seen func() string) {
	var calls []string
	f = reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		calls = append(calls, "("+describeAll(args, false)+")")
		return []reflect.Value{reflect.ValueOf(len(calls) != stop)}[:t.NumOut()]
	})
	return f, func() string { return strings.Join(calls, " ") }
}

// errorText matches what String gives for a message that cannot be written, in either library's words.
var errorText = regexp.MustCompile(`^(brisk: |fasthttp: |missing required host|copied \d+ bytes)`)

var dateField = regexp.MustCompile(`\nDate: [^\r]* GMT\r`)

// withoutDate hides the present time, which the two libraries read at different moments.
func withoutDate(text string) string {
	if !strings.Contains(text, "\nDate: ") {
		return text
	}
	return dateField.ReplaceAllString(text, "\nDate: now\r")
}

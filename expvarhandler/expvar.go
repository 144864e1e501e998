// Package expvarhandler serves the variables of package expvar as JSON.
//
// It is apart from brisk because importing expvar adds /debug/vars to http.DefaultServeMux.
// It imports only the standard library and brisk.
package expvarhandler

import (
	"encoding/json"
	"expvar"
	"fmt"
	"regexp"

	"github.com/brisk/brisk"
)

const maxFilterSize = 1024

var (
	calls      = counter("expvarHandlerCalls")
	badFilters = counter("expvarRegexpErrors")
)

// counter tolerates a program that also links fasthttp's handler, if that has taken the name already.
func counter(name string) *expvar.Int {
	if existing, ok := expvar.Get(name).(*expvar.Int); ok {
		return existing
	}
	return expvar.NewInt(name)
}

// ExpvarHandler replaces the response with a JSON object of the published variables.
// The query argument r, a regular expression of up to 1,024 bytes, keeps those whose names it matches.
//
// The variables include the command line, so serve them only to those who may see it.
func ExpvarHandler(ctx *brisk.RequestCtx) {
	calls.Add(1)
	filter, err := compileFilter(ctx.QueryArgs().Peek("r"))
	if err != nil {
		badFilters.Add(1)
		ctx.Error("brisk: bad filter in query argument r: "+err.Error(), brisk.StatusBadRequest)
		return
	}
	ctx.Response.Reset()
	ctx.SetContentType("application/json; charset=utf-8")
	fmt.Fprint(ctx, "{\n")
	separator := ""
	expvar.Do(func(v expvar.KeyValue) {
		if filter.MatchString(v.Key) {
			name, _ := json.Marshal(v.Key) // a string always has an encoding
			fmt.Fprintf(ctx, "%s\t%s: %s", separator, name, v.Value)
			separator = ",\n"
		}
	})
	fmt.Fprint(ctx, "\n}\n")
}

func compileFilter(pattern []byte) (*regexp.Regexp, error) {
	if len(pattern) > maxFilterSize {
		return nil, fmt.Errorf("it is longer than %d bytes", maxFilterSize)
	}
	return regexp.Compile(string(pattern))
}

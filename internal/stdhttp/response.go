package stdhttp

import (
	"fmt"
	"iter"
	"net/http"
	"strings"

	"github.com/brisk/brisk/internal/wire/fields"
)

// CheckStatus panics, as net/http does, unless status has three digits.
func CheckStatus(status int) {
	if status < 100 || status > 999 {
		panic(fmt.Sprintf("invalid WriteHeader code %v", status))
	}
}

// Elements yields the parts of a field that is a list, but for the empty ones.
func Elements(values []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, value := range values {
			for element := range strings.SplitSeq(value, ",") {
				if element = fields.TrimSpace(element); element != "" && !yield(element) {
					return
				}
			}
		}
	}
}

// Trailers returns the trailers in the header of a handler that has returned, or nil:
// the fields with an announced name, and those whose name has http.TrailerPrefix.
func Trailers(header http.Header, announced []string) (trailers http.Header) {
	add := func(name string, values []string) {
		if trailers == nil {
			trailers = http.Header{}
		}
		trailers[name] = append(trailers[name], values...)
	}
	for key, values := range header {
		if name, late := strings.CutPrefix(key, http.TrailerPrefix); late {
			add(name, values)
		}
	}
	for _, name := range announced {
		if values := header[name]; len(values) > 0 {
			add(name, values)
		}
	}
	return trailers
}

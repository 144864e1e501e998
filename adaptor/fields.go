package adaptor

import (
	"iter"
	"net/http"
	"strings"
)

// A header is a *brisk.RequestHeader or a *brisk.ResponseHeader.
type header interface {
	Add(name, value string)
	Del(name string)
	AddTrailer(names string) error
	Trailers() iter.Seq[[]byte]
	PeekAllTrailer(name string) [][]byte
}

// copyFields returns the fields that visitAll gives, in a few allocations however many they are.
func copyFields(visitAll func(func(name, value []byte))) http.Header {
	var count, size int
	visitAll(func(name, value []byte) { count, size = count+1, size+len(name)+len(value) })
	var text strings.Builder
	text.Grow(size)
	keep := func(b []byte) string {
		text.Write(b)
		return text.String()[text.Len()-len(b):]
	}
	fields, values := make(http.Header, count), make([]string, 0, count)
	visitAll(func(name, value []byte) {
		key, n := http.CanonicalHeaderKey(keep(name)), len(values)
		if earlier, ok := fields[key]; ok {
			fields[key] = append(earlier, keep(value))
		} else {
			values = append(values, keep(value))
			fields[key] = values[n : n+1 : n+1]
		}
	})
	return fields
}

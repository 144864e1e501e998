package adaptor

import (
	"io"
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

// announcedTrailers returns the names of h's trailers without values, or nil.
func announcedTrailers(h header) (trailers http.Header) {
	for name := range h.Trailers() {
		if trailers == nil {
			trailers = http.Header{}
		}
		trailers[http.CanonicalHeaderKey(string(name))] = nil
	}
	return trailers
}

// copyTrailers adds the trailers of h to *dst, which may be nil.
func copyTrailers(dst *http.Header, h header) {
	for name := range h.Trailers() {
		var values []string
		for _, value := range h.PeekAllTrailer(string(name)) {
			values = append(values, string(value))
		}
		if *dst == nil {
			*dst = http.Header{}
		}
		(*dst)[http.CanonicalHeaderKey(string(name))] = values
	}
}

// setTrailers gives h the trailers, except those whose names are not allowed after a body.
func setTrailers(h header, trailers http.Header) {
	for name, values := range trailers {
		if h.AddTrailer(name) == nil {
			h.Del(name)
			for _, value := range values {
				h.Add(name, value)
			}
		}
	}
}

// A trailedBody is a body that calls ended when it has been read to its end, which is when trailers are known.
type trailedBody struct {
	io.ReadCloser
	ended func()
}

func (b *trailedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err == io.EOF && b.ended != nil {
		b.ended()
		b.ended = nil
	}
	return n, err
}

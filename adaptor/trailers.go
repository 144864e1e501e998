package adaptor

import (
	"io"
	"net/http"

	"github.com/brisk/brisk/internal/wire/fields"
)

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

// receiveTrailers stores them as a Server does, where they cannot stand in for a field of the header.
func receiveTrailers(head *fields.RequestHeader, trailers http.Header) {
	for name, values := range trailers {
		for _, value := range values {
			if fields.MayTrail(name) {
				head.Trailers.Append(fields.Other, head.Clean(name), head.Clean(value))
			}
		}
	}
}

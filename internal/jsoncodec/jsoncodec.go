// Package jsoncodec holds the process's JSON codec, which jsonbody sets and the client uses too.
// It imports only the standard library.
package jsoncodec

import (
	"encoding/json"
	"io"
	"sync/atomic"
)

// A Codec has the fields of jsonbody.Codec, which documents them.
type Codec struct {
	Encode          func(w io.Writer, v any) error
	Unmarshal       func(data []byte, v any) error
	UnmarshalStrict func(data []byte, v any) error
}

// Custom is the codec, or nil for encoding/json.
var Custom atomic.Pointer[Codec]

// Encode writes v to w.
func Encode(w io.Writer, v any) error {
	if c := Custom.Load(); c != nil {
		return c.Encode(w, v)
	}
	return json.NewEncoder(w).Encode(v)
}

// Unmarshal decodes data into v, and skips the members that it has no field for.
func Unmarshal(data []byte, v any) error {
	if c := Custom.Load(); c != nil {
		return c.Unmarshal(data, v)
	}
	return json.Unmarshal(data, v)
}

package jsonbody

import (
	"errors"
	"io"

	"github.com/brisk/brisk/internal/jsoncodec"
)

// A Codec stands in for [encoding/json], and should follow its rules. Its functions are called from many goroutines.
type Codec struct {
	// Encode writes v to w.
	Encode func(w io.Writer, v any) error
	// Unmarshal decodes data, which must be exactly one value, into v. Nothing in v may refer to data afterwards.
	Unmarshal func(data []byte, v any) error
	// UnmarshalStrict is Unmarshal that refuses a member for which a struct has no field.
	UnmarshalStrict func(data []byte, v any) error
}

// SetCodec chooses the codec of the whole process: that of this package, of the client's DoJSON and of humabrisk.
// The zero Codec means encoding/json. It panics if only some of the functions are set.
//
// A request's body that the codec refuses is read again by encoding/json, so the errors still name the field.
func SetCodec(c Codec) {
	switch {
	case c.Encode != nil && c.Unmarshal != nil && c.UnmarshalStrict != nil:
		jsoncodec.Custom.Store((*jsoncodec.Codec)(&c))
	case c.Encode == nil && c.Unmarshal == nil && c.UnmarshalStrict == nil:
		jsoncodec.Custom.Store(nil)
	default:
		panic(errors.New("brisk: a jsonbody.Codec needs Encode, Unmarshal and UnmarshalStrict"))
	}
}

// CurrentCodec returns what [SetCodec] was last given, or the zero Codec.
func CurrentCodec() Codec {
	if c := jsoncodec.Custom.Load(); c != nil {
		return Codec(*c)
	}
	return Codec{}
}

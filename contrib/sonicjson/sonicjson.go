// Package sonicjson is a faster JSON codec, on github.com/bytedance/sonic. One line at a program's start chooses it:
//
//	jsonbody.SetCodec(sonicjson.Codec())
//
// sonic generates machine code at run time, on amd64 and arm64. Elsewhere, and with a Go release that
// it does not know yet, it uses encoding/json. The package imports jsonbody and sonic.
package sonicjson

import (
	"io"

	"github.com/bytedance/sonic"
	"github.com/brisk/brisk/jsonbody"
)

// Codec returns sonic, set to follow encoding/json: it escapes HTML, sorts the keys of maps, and checks and copies strings.
func Codec() jsonbody.Codec {
	config := sonic.Config{EscapeHTML: true, SortMapKeys: true, CompactMarshaler: true, CopyString: true, ValidateString: true}
	lenient := config.Froze()
	config.DisallowUnknownFields = true
	return jsonbody.Codec{
		Encode:          func(w io.Writer, v any) error { return lenient.NewEncoder(w).Encode(v) },
		Unmarshal:       lenient.Unmarshal,
		UnmarshalStrict: config.Froze().Unmarshal,
	}
}

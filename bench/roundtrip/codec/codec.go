// Package codec is sonic with the settings of contrib/sonicjson, for programs that must not link brisk.
package codec

import (
	"io"

	"github.com/bytedance/sonic"
)

// Lenient skips unknown members, and Strict refuses them.
var (
	Lenient = freeze(false)
	Strict  = freeze(true)
)

func freeze(strict bool) sonic.API {
	return sonic.Config{
		EscapeHTML: true, SortMapKeys: true, CompactMarshaler: true, CopyString: true, ValidateString: true, DisallowUnknownFields: strict,
	}.Froze()
}

// Encode writes v to w through a pooled buffer.
func Encode(w io.Writer, v any) error { return Lenient.NewEncoder(w).Encode(v) }

package humabrisk

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/brisk/brisk/jsonbody"
)

// withCodec returns a copy of formats in which Huma's default for JSON follows jsonbody.SetCodec. A program's own stays.
func withCodec(formats map[string]huma.Format) map[string]huma.Format {
	formats = maps.Clone(formats)
	for name, format := range formats {
		if sameFunc(format.Marshal, huma.DefaultJSONFormat.Marshal) && sameFunc(format.Unmarshal, json.Unmarshal) {
			formats[name] = huma.Format{Marshal: marshal, Unmarshal: unmarshal}
		}
	}
	return formats
}

func sameFunc[F any](a, b F) bool {
	return reflect.ValueOf(a).Pointer() == reflect.ValueOf(b).Pointer()
}

func marshal(w io.Writer, v any) error {
	if encode := jsonbody.CurrentCodec().Encode; encode != nil {
		return encode(w, v)
	}
	return huma.DefaultJSONFormat.Marshal(w, v)
}

// unmarshal prefers the errors of encoding/json, which Huma sends to the peer: they name the field.
func unmarshal(data []byte, v any) error {
	custom := jsonbody.CurrentCodec().Unmarshal
	if custom == nil {
		return json.Unmarshal(data, v)
	}
	if err := custom(data, v); err != nil {
		return cmp.Or(json.Unmarshal(data, v), err)
	}
	return nil
}

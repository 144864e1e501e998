package fields

import (
	"strings"
	"testing"
)

func TestVaryCoversAcceptEncodingOnce(t *testing.T) {
	for lines, want := range map[string]string{
		"":                        "Accept-Encoding",
		"|":                       "Accept-Encoding",
		"Origin|":                 "Origin,Accept-Encoding",
		"*|":                      "*",
		"accept-encoding|Origin|": "accept-encoding|Origin",
		"X-Accept-Encoding|":      "X-Accept-Encoding,Accept-Encoding",
	} {
		var h ResponseHeader
		for line := range strings.Lines(strings.ReplaceAll(lines, "|", "\n")) {
			h.Fields.Append(Other, []byte("vary"), []byte(strings.TrimSpace(line)))
		}
		h.VaryByEncoding()
		h.VaryByEncoding()
		var got []string
		for _, f := range h.Fields.All {
			got = append(got, string(f.Value))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q became %q, want %q", lines, got, want)
		}
	}
}

package message

import (
	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
)

// AppendHTMLEscape appends s with the five characters & < > " ' written as entities,
// which makes it safe in the text of a page and in a quoted attribute.
func AppendHTMLEscape(dst []byte, s string) []byte {
	start := 0
	for i := range len(s) {
		if c := s[i]; int(c) < len(htmlEntities) && htmlEntities[c] != "" {
			dst, start = append(append(dst, s[start:i]...), htmlEntities[c]...), i+1
		}
	}
	return append(dst, s[start:]...)
}

var htmlEntities = [...]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '"': "&#34;", '\'': "&#39;"}

// AppendHTMLEscapeBytes is AppendHTMLEscape for bytes.
func AppendHTMLEscapeBytes(dst, s []byte) []byte { return AppendHTMLEscape(dst, mem.String(s)) }

// AppendQuotedArg appends src percent-encoded as a name or value of a query. A space becomes '+'.
func AppendQuotedArg(dst, src []byte) []byte { return bytesconv.AppendQuotedArg(dst, src) }

// AppendUnquotedArg undoes AppendQuotedArg. A '%' that starts no escape stands for itself.
// With dst = src[:0] it decodes in place.
func AppendUnquotedArg(dst, src []byte) []byte { return bytesconv.AppendUnquotedArg(dst, src) }

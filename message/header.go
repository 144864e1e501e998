package message

import (
	"slices"
	"unsafe"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

// header gives RequestHeader and ResponseHeader the methods that they have in common.
// It takes no space, and stands at the address of the msgstate.Header that starts the state of both.
type header struct{}

func (h *header) common() *fields.Header {
	return (*msgstate.Header)(unsafe.Pointer(h)).Head() // sound: TestCommonMethodsSeeTheSameState holds the layout
}

// What getters return for a part that was not set.
var (
	protocol11         = slices.Clip([]byte("HTTP/1.1"))
	methodGet          = slices.Clip([]byte(MethodGet))
	valueClose         = slices.Clip([]byte("close"))
	defaultContentType = slices.Clip([]byte(fields.DefaultResponseType))
)

// Protocol returns the version in the first line, which is "HTTP/1.1" by default.
func (h *header) Protocol() []byte {
	if protocol := h.common().Protocol; len(protocol) > 0 {
		return protocol
	}
	return protocol11
}

// IsHTTP11 reports whether the message follows HTTP/1.1, and not an older version.
func (h *header) IsHTTP11() bool { return !h.common().HTTP10 }

// ConnectionClose reports whether the connection ends after this message.
func (h *header) ConnectionClose() bool { return h.common().Close }

// SetConnectionClose makes the connection end after this message.
func (h *header) SetConnectionClose() { h.common().Close = true }

// ResetConnectionClose undoes SetConnectionClose, or a Connection field to the same effect.
func (h *header) ResetConnectionClose() {
	if c := h.common(); c.Close {
		c.Close = false
		c.Fields.RemoveFunc(func(f *fields.Field) bool {
			return f.Kind == fields.Connection && fields.HasToken(mem.String(f.Value), "close")
		})
	}
}

// ConnectionUpgrade reports whether the Connection field lists "Upgrade".
func (h *header) ConnectionUpgrade() bool {
	return h.common().Fields.HasToken(fields.Connection, "upgrade")
}

// SetContentType sets the Content-Type field.
func (h *header) SetContentType(contentType string) { h.common().Put(fields.ContentType, contentType) }

// SetContentTypeBytes is SetContentType for bytes.
func (h *header) SetContentTypeBytes(contentType []byte) { h.SetContentType(mem.String(contentType)) }

// SetNoDefaultContentType sets whether a message that names no Content-Type is sent without one.
func (h *header) SetNoDefaultContentType(noDefaultContentType bool) {
	h.common().NoContentType = noDefaultContentType
}

// DisableNormalizing makes field names keep their case from now on, and be looked up by their exact spelling.
// It reports whether that was so already.
func (h *header) DisableNormalizing() bool { return h.common().SetKeepNameCase(true) }

// EnableNormalizing restores the default: names are stored as AppendNormalizedHeaderKey spells them,
// and looked up in any case. It reports whether normalising was disabled.
func (h *header) EnableNormalizing() bool { return h.common().SetKeepNameCase(false) }

// NormalizingDisabled reports whether field names keep their case.
func (h *header) NormalizingDisabled() bool { return h.common().KeepNameCase }

// AppendNormalizedHeaderKey appends a field name with a capital at its start and after each dash, and small
// letters elsewhere: "x-REQUEST-id" gives "X-Request-Id". A name that is not a token keeps its case,
// and gets a space for each CR and LF.
func AppendNormalizedHeaderKey(dst []byte, key string) []byte {
	dst = append(dst, key...)
	name := dst[len(dst)-len(key):]
	fields.Normalize(name)
	for i, c := range name {
		if c == '\r' || c == '\n' {
			name[i] = ' '
		}
	}
	return dst
}

// AppendNormalizedHeaderKeyBytes is AppendNormalizedHeaderKey for bytes.
func AppendNormalizedHeaderKeyBytes(dst, key []byte) []byte {
	return AppendNormalizedHeaderKey(dst, mem.String(key))
}

package http1

import (
	"math"
	"strings"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// framingKinds are the fields that readFraming looks at.
const framingKinds fields.Kinds = 1<<fields.Connection | 1<<fields.ContentLength | 1<<fields.TransferEncoding

// readFraming sets h.Length and h.Close from the fields (RFC 9112, 6.3 and 9.3).
// Whatever leaves the end of the message in doubt is an error.
func readFraming(h *fields.Header, response bool) error {
	list := &h.Fields
	h.Close = h.HTTP10
	if list.Has(fields.Connection) {
		h.Close = asksToClose(h)
	}
	if response {
		h.Length = fields.UntilClose
	}
	if !list.Has(fields.ContentLength) && !list.Has(fields.TransferEncoding) {
		h.Unframed = true
		return nil
	}

	var sized, coded, chunked bool
	for i := range list.All {
		switch f := &list.All[i]; f.Kind {
		case fields.ContentLength:
			n, err := parseLength(f.Value)
			if err != nil {
				return err
			}
			if sized && (!response || n != h.Length) {
				return violation(errs.DuplicateLength, f.Value)
			}
			sized, h.Sized, h.Length = true, true, n
		case fields.TransferEncoding:
			// Old servers, fasthttp among them, mark a body that runs until the close as "identity".
			identity := response && (fields.EqualFold(mem.String(f.Value), "identity") ||
				!list.Has(fields.ContentLength) && isMislabel(mem.String(f.Value)))
			chunked = fields.EqualFold(mem.String(f.Value), "chunked")
			if coded || !chunked && !identity {
				return unsupportedCoding(f.Value, coded)
			}
			coded = true
		}
	}
	switch {
	case chunked && h.HTTP10:
		return malformed("Transfer-Encoding in HTTP/1.0", nil)
	case chunked && sized:
		// The chunks count, and nothing after them is trusted (RFC 9112, 6.1 and 6.3).
		// Real servers send both fields, and so does Fiber's App.Test.
		h.SetLength(fields.Chunked)
		h.Close = true
	case chunked:
		h.Length = fields.Chunked
	}
	return nil
}

// isMislabel reports whether a Transfer-Encoding is one word that names no coding, such as "binary" or "8bit" from
// a server that takes the field for MIME's. Such a response ends with its connection (RFC 9112, 6.3).
func isMislabel(value string) bool {
	return fields.IsToken(value) && !strings.Contains(strings.ToLower(value), "chunk") &&
		!fields.HasToken("gzip,x-gzip,deflate,compress,x-compress,br,zstd", value)
}

func asksToClose(h *fields.Header) bool {
	list := &h.Fields
	if !list.Repeats(fields.Connection) && string(list.First(fields.Connection)) == "keep-alive" {
		return false
	}
	return list.HasToken(fields.Connection, "close") || h.HTTP10 && !list.HasToken(fields.Connection, "keep-alive")
}

func parseLength(b []byte) (int, error) {
	if len(b) == 0 {
		return 0, malformed("empty Content-Length", nil)
	}
	n := 0
	for _, c := range b {
		digit := int(c - '0')
		if digit > 9 {
			err := violation(errs.NonNumeric, b)
			err.Reason = "invalid Content-Length"
			return 0, err
		}
		if n > (math.MaxInt-digit)/10 {
			return 0, malformed("Content-Length out of range", b)
		}
		n = n*10 + digit
	}
	return n, nil
}

// unsupportedCoding is a 501 for a lone coding that we lack, and a 400 for a repeated field.
func unsupportedCoding(value []byte, repeated bool) error {
	err := violation(errs.UnsupportedEncoding, value)
	if repeated {
		return err
	}
	return err.withStatus(501)
}

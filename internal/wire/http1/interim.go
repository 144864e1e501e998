package http1

import "github.com/brisk/brisk/internal/wire/fields"

// AppendInterim appends a 1xx response with the given fields.
func AppendInterim(dst []byte, status int, list []fields.Field) []byte {
	dst = appendStatusLine(dst, &fields.ResponseHeader{Status: status})
	for i := range list {
		dst = AppendField(dst, &list[i])
	}
	return append(dst, "\r\n"...)
}

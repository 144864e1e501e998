package message

import (
	"bytes"
	"fmt"

	"github.com/brisk/brisk/internal/wire/fields"
)

// ParseByteRange reads a Range field that asks for one range, such as "bytes=0-499", "bytes=500-"
// or "bytes=-500". It returns the positions of the first and the last byte, both within content of
// the given length. A list of ranges is an error, and so is a range that holds no byte of the content.
func ParseByteRange(byteRange []byte, contentLength int) (startPos, endPos int, err error) {
	spec, inBytes := bytes.CutPrefix(byteRange, []byte("bytes="))
	first, last, hasDash := bytes.Cut(spec, []byte("-"))
	startPos, startErr := ParseUint(first)
	endPos, endErr := ParseUint(last)
	switch {
	case len(first) == 0:
		startPos, endPos, startErr = max(contentLength-endPos, 0), contentLength-1, nil
	case len(last) == 0:
		endPos, endErr = contentLength-1, nil
	}
	if !inBytes || !hasDash || startErr != nil || endErr != nil {
		return 0, 0, fmt.Errorf("brisk: %.64q is not a single range of bytes", string(byteRange))
	}
	if startPos >= contentLength || startPos > endPos {
		return 0, 0, fmt.Errorf("brisk: range %.64q selects nothing of %d bytes", string(byteRange), contentLength)
	}
	return startPos, min(endPos, contentLength-1), nil
}

// VisitHeaderParams calls f with each parameter of a field value such as `text/html; charset="utf-8"`
// (RFC 9110, 5.6.6). A quoted value comes without its quotes, but with its backslashes. The visit
// ends when f returns false, and silently at the first malformed parameter. Key and value point into b.
func VisitHeaderParams(b []byte, f func(key, value []byte) bool) {
	for {
		var found bool
		if _, b, found = bytes.Cut(b, []byte(";")); !found {
			return
		}
		b = bytes.TrimLeft(b, " \t")
		if len(b) > 0 && b[0] == ';' {
			continue
		}
		n := fields.Token.Skip(b, 0)
		if n == 0 || n == len(b) || b[n] != '=' {
			return
		}
		value, rest, ok := cutParamValue(b[n+1:])
		if !ok || !f(b[:n:n], value) {
			return
		}
		b = rest
	}
}

// cutParamValue splits b after the token or the quoted string that it starts with.
func cutParamValue(b []byte) (value, rest []byte, ok bool) {
	if len(b) == 0 || b[0] != '"' {
		n := fields.Token.Skip(b, 0)
		return b[:n:n], b[n:], n > 0
	}
	for i := 1; i < len(b); i++ {
		switch b[i] {
		case '\\':
			i++
		case '"':
			return b[1:i:i], b[i+1:], true
		}
	}
	return nil, nil, false
}

// Package errs holds the error values that more than one layer returns.
// The public packages export and document them. It imports only the standard library.
package errs

import (
	"errors"
	"fmt"
	"strings"
)

// Errors of syntax and size.
var (
	BodyTooLarge = errors.New("brisk: body size exceeds the given limit")
	BadTrailer   = errors.New("brisk: forbidden trailer")
	NeedMore     = errors.New("brisk: need more data: the message is incomplete")
	SmallBuffer  = errors.New("brisk: header exceeds the size limit")

	MissingMethod       = errors.New("brisk: request line has no method")
	UnsupportedMethod   = errors.New("brisk: unsupported http request method")
	ExtraWhitespace     = errors.New("brisk: extra whitespace in request line")
	EmptyRequestURI     = errors.New("brisk: request line has no target")
	DuplicateLength     = errors.New("brisk: duplicate content-length header")
	UnsupportedEncoding = errors.New("brisk: unsupported transfer-encoding")
	NonNumeric          = errors.New("brisk: non-numeric characters in a number")

	StatusLineSpace = errors.New("brisk: status line has no space after its version")
	StatusCodeChar  = errors.New("brisk: status code is not three digits")
)

// NotHTTP2 is the fault of a server that answers an HTTP/2 preface with something else.
var NotHTTP2 = errors.New("the server does not speak HTTP/2")

// These are wrapped around the error for a request that an HTTP/2 server has refused without processing it.
var (
	Refused       = errors.New("brisk: the request was refused again and again")
	NotReplayable = errors.New("brisk: the request was refused, and its body stream cannot be sent again")
)

// Text returns the text of err without the library's name at its start, for use inside another message.
func Text(err error) string { return strings.TrimPrefix(fmt.Sprint(err), "brisk: ") }

// IsTimeout reports whether err, or an error that it wraps, is a timeout.
func IsTimeout(err error) bool {
	timeout, ok := errors.AsType[interface {
		error
		Timeout() bool
	}](err)
	return ok && timeout.Timeout()
}

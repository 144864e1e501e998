package message

import (
	"errors"
	"io"

	"github.com/brisk/brisk/internal/errs"
)

// Errors from reading a header or announcing trailers. Most come wrapped, so test with errors.Is.
var (
	// ErrBadTrailer is the error for announcing a trailer that is no valid name, or that must come before the body.
	ErrBadTrailer = errs.BadTrailer
	// ErrNeedMore says that the input ended inside a header.
	ErrNeedMore = errs.NeedMore
	// ErrSmallReadBuffer is what every *ErrSmallBuffer wraps.
	ErrSmallReadBuffer = errs.SmallBuffer

	// ErrMissingRequestMethod says that a request line starts with a space.
	ErrMissingRequestMethod = errs.MissingMethod
	// ErrUnsupportedRequestMethod says that a request's method is not a token.
	ErrUnsupportedRequestMethod = errs.UnsupportedMethod
	// ErrExtraWhitespaceInRequestLine says that the words of a request line are more than one space apart.
	ErrExtraWhitespaceInRequestLine = errs.ExtraWhitespace
	// ErrEmptyRequestURI says that a request line has no target.
	ErrEmptyRequestURI = errs.EmptyRequestURI

	// ErrDuplicateContentLength says that a message gives its length more than once.
	ErrDuplicateContentLength = errs.DuplicateLength
	// ErrNonNumericChars says that a Content-Length is not all digits.
	ErrNonNumericChars = errs.NonNumeric
	// ErrUnsupportedTransferEncoding says that a Transfer-Encoding is anything but a single "chunked".
	ErrUnsupportedTransferEncoding = errs.UnsupportedEncoding

	// ErrResponseFirstLineMissingSpace says that no space follows the version in a status line.
	ErrResponseFirstLineMissingSpace = errs.StatusLineSpace
	// ErrUnexpectedStatusCodeChar says that a status code is not three digits.
	ErrUnexpectedStatusCodeChar = errs.StatusCodeChar
	// ErrReadingResponseHeaders says that a response's header was malformed or cut short.
	ErrReadingResponseHeaders = errors.New("brisk: cannot read the response header")
	// ErrReadingResponseTrailer says that a trailer section was malformed or cut short.
	ErrReadingResponseTrailer = errors.New("brisk: cannot read the trailers")
)

// ErrSmallBuffer is the error for a header or trailer section over its size limit. It is returned as a pointer.
type ErrSmallBuffer = errs.SmallBufferError

// ErrNothingRead is the error for a reader that failed before the first byte of a message.
type ErrNothingRead = errs.NothingReadError

// whileReading wraps err in phase, unless it is one that callers compare or assert the type of.
func whileReading(phase, err error) error {
	switch err.(type) { //nolint:errorlint // these must stay outermost
	case nil, *ErrSmallBuffer, ErrNothingRead:
		return err
	}
	if err == io.EOF { //nolint:errorlint // likewise
		return err
	}
	return &readError{phase, err}
}

type readError struct{ phase, cause error }

func (e *readError) Error() string {
	return e.phase.Error() + ": " + errs.Text(e.cause)
}

func (e *readError) Unwrap() []error { return []error{e.phase, e.cause} }

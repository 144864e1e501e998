package http1

import (
	"strconv"
)

// An Error says why a message was refused.
type Error struct {
	Status int    // what a server answers
	Reason string // fixed text, which quotes nothing of the message
	Input  string // the start of the offending text; it may be sensitive
	cause  error
}

func (e *Error) Error() string {
	if e.Input == "" {
		return "brisk: " + e.Reason
	}
	return "brisk: " + e.Reason + ": " + strconv.Quote(e.Input)
}

// Unwrap returns the exported error value that stands for this kind of fault, if there is one.
func (e *Error) Unwrap() error { return e.cause }

const maxQuoted = 40

func malformed(reason string, input []byte) *Error {
	return &Error{Status: 400, Reason: reason, Input: string(input[:min(len(input), maxQuoted)])}
}

// violation is malformed for a fault that has an exported error value, whose text is the reason.
func violation(cause error, input []byte) *Error {
	e := malformed(cause.Error()[len("brisk: "):], input)
	e.cause = cause
	return e
}

func (e *Error) withStatus(status int) *Error {
	e.Status = status
	return e
}

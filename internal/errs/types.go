package errs

import (
	"fmt"
	"runtime/debug"
)

// SmallBufferError reports a header or trailer section over its size limit. It is returned as a pointer.
type SmallBufferError struct{ error }

// NewSmallBuffer wraps err.
func NewSmallBuffer(err error) *SmallBufferError { return &SmallBufferError{err} }

// HeaderTooLarge is the *SmallBufferError for a section of more than limit bytes.
func HeaderTooLarge(limit int) error {
	return NewSmallBuffer(fmt.Errorf("%w of %d bytes", SmallBuffer, limit))
}

// Unwrap returns the cause.
func (e SmallBufferError) Unwrap() error { return e.error }

// BrokenChunkError reports malformed chunked framing.
type BrokenChunkError struct{ error }

// NewBrokenChunk wraps err.
func NewBrokenChunk(err error) BrokenChunkError { return BrokenChunkError{err} }

// Unwrap returns the cause.
func (e BrokenChunkError) Unwrap() error { return e.error }

// NothingReadError reports a connection that ended or timed out before the first byte of a message.
type NothingReadError struct{ error }

// NewNothingRead wraps err.
func NewNothingRead(err error) NothingReadError { return NothingReadError{err} }

// Unwrap returns the cause.
func (e NothingReadError) Unwrap() error { return e.error }

// StreamPanicError reports a panic in the source of a body. It is returned as a pointer.
type StreamPanicError struct{ error }

// NewStreamPanic describes the result of recover, which is nil after runtime.Goexit.
// Called from the deferred function, it has the stack of the fault, from the second line of its text on.
func NewStreamPanic(value any) *StreamPanicError {
	if value == nil {
		value = "runtime.Goexit was called"
	}
	return &StreamPanicError{fmt.Errorf("brisk: panic in a body stream: %v\n%s", value, debug.Stack())}
}

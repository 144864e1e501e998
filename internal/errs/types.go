package errs

// SmallBufferError reports a header or trailer section over its size limit. It is returned as a pointer.
type SmallBufferError struct{ error }

// NewSmallBuffer wraps err.
func NewSmallBuffer(err error) *SmallBufferError { return &SmallBufferError{err} }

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

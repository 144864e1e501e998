package msgstate

import "github.com/brisk/brisk/internal/wire/fields"

// A Relay is the context of a call that a proxy makes. It spares the usual call every allocation:
// the client watches it without package context, and makes no stream of a body that has arrived whole.
type Relay interface {
	// Watch has call aborted when the context ends. unwatch undoes that, and reports whether it came in time.
	Watch(call Aborter) (unwatch func() bool)
	// AwaitTurn is called when nothing is left to do for a request but to send it.
	AwaitTurn()
}

// A Budgeted stream is a request's body whose server limits the memory that is kept of it.
type Budgeted interface {
	// Keep says that n bytes in all are to be kept, and reports whether they may be.
	Keep(n int) bool
}

// An Aborter is a call that can be ended from any goroutine.
type Aborter interface{ Abort(cause error) }

// A TrailerSource is a request's stream that brings its own trailers, so they may come after the call has returned.
// It shares nothing with the request, so the end of a call does not wait for its Read.
type TrailerSource interface {
	// Trailers is for the goroutine that reads the stream, once that has ended.
	Trailers() *fields.Header
}

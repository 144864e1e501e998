package exchange

import (
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/brisk/brisk/message"
)

// A panicError is a panic or runtime.Goexit in the user's code, which has been logged.
type panicError struct{ value any }

func (e panicError) Error() string {
	if e.value == nil {
		return "brisk: the handler called runtime.Goexit"
	}
	return fmt.Sprintf("brisk: panic: %v", e.value)
}

// LogPanic logs and counts the result of recover, and returns it as an error.
// It must be called by a deferred function, while the stack is still there.
func (c *Conn) LogPanic(value any) error {
	err := panicError{value}
	c.Config.Count.Panics.Add(1)
	c.log(slog.LevelError, "panic while serving a connection", err, "stack", string(debug.Stack()))
	return err
}

// Guard calls the user's code where a panic has nothing to unwind, and reports whether it returned.
func (c *Conn) Guard(f func()) (returned bool) {
	defer func() {
		if value := recover(); value != nil {
			_ = c.LogPanic(value)
		}
	}()
	f()
	return true
}

// Crashed ends a request during which the user's code panicked. With answer it sends a 500, unless the response
// has begun. The old exchange is left to the handler's own goroutines, which may still be using it.
func (r *Runner) Crashed(err error, answer bool) {
	x := r.X
	answer = answer && !x.Aborted
	first := x.Abandon(nil, err)
	if r.watch == nil {
		r.watch = x.takeWatch()
	}
	var asked *message.RequestHeader
	if first && x.Explains() { // otherwise a handler that has timed out may be changing the header
		asked = new(message.RequestHeader)
		r.conn.Guard(func() { x.Request.Header.CopyTo(asked) })
	}
	id, kept := x.identity()
	if first {
		r.conn.Guard(func() { x.end(r.config, true) })
	} else {
		r.letGo(x)
	}
	r.replaceExchange()
	if answer && !r.responded {
		r.Refused = true
		r.setResponse(message.StatusInternalServerError, "Internal Server Error")
		if r.X.Explains() {
			r.X.requestID, r.X.kept = id, kept
			r.explainCrash(asked, err)
		}
		_ = r.respond() // err says more
	}
	r.conn.Guard(func() { r.endWatch(err) })
	_ = r.finish(err)
}

// explainCrash is Explain for a new exchange, which gets the header of the old if that is known.
// It may have been the hook that panicked, so the plain response is restored if it does so now.
func (r *Runner) explainCrash(asked *message.RequestHeader, err error) {
	x := r.X
	if asked != nil {
		asked.CopyTo(&x.Request.Header)
	}
	if !r.conn.Guard(func() { x.Explain(err) }) {
		x.Response.Reset()
		r.setResponse(message.StatusInternalServerError, "Internal Server Error")
	}
}

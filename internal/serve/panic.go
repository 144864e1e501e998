package serve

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

// logPanic must be called by a deferred function, while the stack is still there.
func (c *conn) logPanic(value any) error {
	err := panicError{value}
	c.server.counters.panics.Add(1)
	c.log(slog.LevelError, "panic while serving a connection", err, "stack", string(debug.Stack()))
	return err
}

// crashed answers 500 for the request during which the user's code panicked, unless its response had begun.
func (c *conn) crashed(value any) error {
	err := c.logPanic(value)
	w := c.work
	if w == nil {
		return err
	}
	if w.request.upload != nil {
		c.endUpload(false)
	}
	x, unanswered := w.x, c.opened && !w.request.responded && c.phase.Load() >= phaseHeader
	c.abandonAfterPanic(x, &w.request.report, err)
	c.forgetDeparture()
	c.replaceExchange()
	if unanswered {
		w.x.begin(x.number, w.name)
		w.x.setCrashResponse()
		return c.answerLast(err)
	}
	return err
}

// abandonAfterPanic ends an exchange after a panic, and leaves it to the handler's own goroutines, which may still be using it.
func (c *conn) abandonAfterPanic(x *Exchange, r *report, err error) {
	first := x.Abandon(nil, err)
	if r.watch == nil {
		r.watch = x.Watch()
	}
	if first {
		c.guard(func() { x.end(c.config.App, true) })
	} else {
		c.letGo(x, r.watch)
	}
}

func (x *Exchange) setCrashResponse() {
	x.Response.SetStatusCode(message.StatusInternalServerError)
	x.Response.SetBodyString("Internal Server Error")
}

// guard calls the user's code where a panic has nothing to unwind.
func (c *conn) guard(f func()) {
	defer func() {
		if value := recover(); value != nil {
			_ = c.logPanic(value)
		}
	}()
	f()
}

package serve

import (
	"cmp"
	"net"
	"time"

	"github.com/brisk/brisk/internal/wire/fields"
)

// keptRequestLine is the most text that a Watch keeps room for between requests.
const keptRequestLine = 2 << 10

// An Outcome is how a request ended. It and its bytes are valid only during the call that gets it.
type Outcome struct {
	// Method, Target and Protocol are the request line. A rejected request may lack any of them.
	Method, Target, Protocol []byte
	// RequestID is the one that middleware.RequestID gave the request, if any.
	RequestID []byte
	// Pattern is that of the route which matched, if any. It is safe to keep.
	Pattern string
	// RemoteAddr is what RequestCtx.RemoteAddr returned last. It is never nil.
	RemoteAddr net.Addr
	// Status is the one that was sent, or zero if none was.
	Status int
	// BodyBytes is how much of the body was handed to the connection, without framing.
	BodyBytes int64
	// Duration is the time from the call of the handler to the end of the response.
	Duration time.Duration
	// Rejected reports that the server answered without calling the handler.
	Rejected bool
	// Err is why the request was rejected or the response cut short, or the handler's panic.
	Err error
}

// A Watch holds the functions that wait for one request's outcome. A driver takes it with
// Exchange.Watch or Exchange.Rejection, and ends it before the exchange serves another request.
type Watch struct {
	waiting []func(*Outcome)
	started time.Time
	text    []byte // behind the outcome's slices
	outcome Outcome
}

// UnknownAddr stands in where there is no address.
var UnknownAddr = &net.TCPAddr{IP: net.IPv4zero}

// OnEnd has f told of the outcome. It reports false if no driver is left to do that.
func (x *Exchange) OnEnd(f func(*Outcome)) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.cause != nil || x.conn == nil && !x.hosted {
		return false
	}
	x.await(f)
	return true
}

// await copies the request line on its first call, since a handler that times out may go on changing it.
func (x *Exchange) await(f func(*Outcome)) {
	if x.watch == nil {
		x.watch = new(Watch)
	}
	w := x.watch
	if len(w.waiting) == 0 {
		w.begin(x.requestHead, x.Time())
	}
	w.waiting = append(w.waiting, f)
}

func (w *Watch) begin(h *fields.RequestHeader, started time.Time) {
	w.text = w.text[:0]
	if cap(w.text) > keptRequestLine {
		w.text = nil
	}
	w.started, w.outcome = started, Outcome{}
	w.outcome.Method, w.outcome.Target, w.outcome.Protocol = w.own(h.Method), w.own(h.Target), w.own(h.Protocol)
	if len(h.Protocol) == 0 && len(h.Target) > 0 {
		w.outcome.Protocol = w.own([]byte("HTTP/1.1"))
	}
}

func (w *Watch) own(b []byte) []byte {
	w.text = append(w.text, b...)
	return w.text[len(w.text)-len(b) : len(w.text) : len(w.text)]
}

// Watch returns what waits for the outcome, or nil. The handler must have returned or been abandoned.
func (x *Exchange) Watch() *Watch {
	if x.watch == nil || len(x.watch.waiting) == 0 {
		return nil
	}
	return x.seal()
}

func (x *Exchange) seal() *Watch {
	w := x.watch
	x.mu.Lock()
	w.outcome.RequestID, w.outcome.RemoteAddr = w.own(x.requestID), x.Remote
	x.mu.Unlock()
	if w.outcome.RemoteAddr == nil {
		w.outcome.RemoteAddr = x.nc.RemoteAddr()
	}
	if w.outcome.RemoteAddr == nil {
		w.outcome.RemoteAddr = UnknownAddr
	}
	if pattern := x.requestState.Route.Pattern.Load(); pattern != nil {
		w.outcome.Pattern = pattern.Text
	}
	return w
}

// Rejection is Watch for a request that the handler will not see, with the server's own watchers added.
func (x *Exchange) Rejection(cfg *Config) *Watch {
	for _, f := range cfg.App.RejectionWatchers() {
		x.await(f)
	}
	w := x.Watch()
	if w != nil {
		w.outcome.Rejected = true
		if cfg.SecureErrors {
			w.outcome.Target = nil
		}
	}
	return w
}

// Interrupt notes why the response is being cut short. w may be nil.
func (w *Watch) Interrupt(cause error) {
	if w != nil {
		w.outcome.Err = cause
	}
}

// End tells those who wait, the latest first. A second call does nothing.
func (w *Watch) End(status int, bodyBytes int64, err error) {
	o := &w.outcome
	o.Status, o.BodyBytes, o.Err = status, bodyBytes, cmp.Or(o.Err, err)
	if !o.Rejected {
		o.Duration = time.Since(w.started)
	}
	for last := len(w.waiting) - 1; last >= 0; last-- {
		f := w.waiting[last]
		w.waiting[last], w.waiting = nil, w.waiting[:last]
		f(o)
	}
	o.RemoteAddr, o.Err = nil, nil
}

// endWatch tells those who wait for the current request's outcome, if there are any.
func (c *conn) endWatch(err error) { c.work.request.endWatch(err) }

func (r *report) endWatch(err error) {
	if r.watch == nil {
		return
	}
	if err == errDone {
		err = nil
	}
	status := 0
	if r.responded {
		status = cmp.Or(r.status, 200)
	}
	r.watch.End(status, r.bodyBytes, err)
	r.watch = nil
}

// endLastWatch is endWatch for a connection that ends, perhaps in the middle of a request.
func (c *conn) endLastWatch(err error) {
	if w := c.work; w != nil && !w.spoiled {
		if w.request.watch == nil {
			w.request.watch = w.x.Watch()
		}
		if w.request.watch != nil {
			c.guard(func() { c.endWatch(err) })
			w.request.watch = nil
		}
	}
}

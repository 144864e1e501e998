package exchange

import (
	"cmp"
	"net"
	"time"

	"github.com/brisk/brisk/internal/wire/fields"
)

// keptRequestText is the most text that a watch keeps room for between requests.
const keptRequestText = 4 << 10

// An Outcome is how a request ended. It and its bytes are valid only during the call that gets it.
type Outcome struct {
	// Method, Target and Protocol are the request line. A rejected request may lack any of them.
	Method, Target, Protocol []byte
	// Host, UserAgent and Referer are those fields of the request, when OnEnd was first called.
	Host, UserAgent, Referer []byte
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
	// Backend names the last backend that the proxy tried, if any. It is safe to keep.
	Backend string
	// BackendDuration is how long the proxy waited for backends, until the head of a response or a failure.
	BackendDuration time.Duration
	// Cache is what a cache did with the request, such as "hit", if it met one. It is safe to keep.
	Cache string
	// Rejected reports that the server answered without calling the handler.
	Rejected bool
	// Err is why the request was rejected or the response cut short, or the handler's panic.
	Err error
}

// A watch holds the functions that wait for one request's outcome.
type watch struct {
	waiting []func(*Outcome)
	started time.Time
	text    []byte // behind the outcome's slices
	outcome Outcome
}

// UnknownAddr stands in where there is no address.
var UnknownAddr = &net.TCPAddr{IP: net.IPv4zero}

// OnEnd has f told of the outcome. It reports false if no server is left to do that.
func (x *Exchange) OnEnd(f func(*Outcome)) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.cause != nil || x.runner == nil {
		return false
	}
	x.await(f)
	return true
}

// Observed reports whether someone waits for the outcome. Unless so, NoteBackend and NoteCache do nothing.
func (x *Exchange) Observed() bool { return x.observed.Load() }

// NoteBackend puts an attempt at a backend in the outcome. Of several, the last name is kept and the times add up.
// It has no effect once the handler has returned or been abandoned.
func (x *Exchange) NoteBackend(name string, took time.Duration) {
	if x.Observed() {
		x.noteBackend(name, took)
	}
}

func (x *Exchange) noteBackend(name string, took time.Duration) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.Observed() {
		x.watch.outcome.Backend = name
		x.watch.outcome.BackendDuration += took
	}
}

// NoteCache puts what a cache did in the outcome. The status becomes a metric's label, so it must be one of a few
// constants. It has no effect once the handler has returned or been abandoned.
func (x *Exchange) NoteCache(status string) {
	if x.Observed() {
		x.noteCache(status)
	}
}

func (x *Exchange) noteCache(status string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.Observed() {
		x.watch.outcome.Cache = status
	}
}

// await copies what it needs of the request on its first call, since a handler that times out may go on changing it.
func (x *Exchange) await(f func(*Outcome)) {
	if x.watch == nil {
		x.watch = new(watch)
	}
	w := x.watch
	if len(w.waiting) == 0 {
		w.begin(x.requestHead, x.Time())
		x.observed.Store(true)
	}
	w.waiting = append(w.waiting, f)
}

func (w *watch) begin(h *fields.RequestHeader, started time.Time) {
	w.text = w.text[:0]
	if cap(w.text) > keptRequestText {
		w.text = nil
	}
	w.started, w.outcome = started, Outcome{}
	w.outcome.Method, w.outcome.Target, w.outcome.Protocol = w.own(h.Method), w.own(h.Target), w.own(h.Protocol)
	if len(h.Protocol) == 0 && len(h.Target) > 0 {
		w.outcome.Protocol = w.own([]byte("HTTP/1.1"))
	}
	w.outcome.Host, w.outcome.UserAgent = w.own(h.Fields.First(fields.Host)), w.own(h.Fields.First(fields.UserAgent))
	w.outcome.Referer = w.own(h.Get(&h.Fields, fields.Other, "Referer"))
}

func (w *watch) own(b []byte) []byte {
	w.text = append(w.text, b...)
	return w.text[len(w.text)-len(b) : len(w.text) : len(w.text)]
}

// takeWatch returns what waits for the outcome, or nil. The handler must have returned or been abandoned.
func (x *Exchange) takeWatch() *watch {
	if x.watch == nil || len(x.watch.waiting) == 0 {
		return nil
	}
	return x.sealWatch()
}

// sealWatch copies what the handler has said about the request into its outcome.
func (x *Exchange) sealWatch() *watch {
	w := x.watch
	x.mu.Lock()
	x.observed.Store(false)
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

// takeRejectionWatch is takeWatch for a request that the handler will not see, with Hooks.Rejected added.
func (x *Exchange) takeRejectionWatch(cfg *Config) *watch {
	if cfg.Rejected != nil {
		x.await(cfg.Rejected)
	}
	w := x.takeWatch()
	if w != nil {
		w.outcome.Rejected = true
		if cfg.SecureErrors {
			w.outcome.Target, w.outcome.Host, w.outcome.UserAgent, w.outcome.Referer = nil, nil, nil, nil
		}
	}
	return w
}

// endWatch tells those who wait for the outcome, the latest first. After a panic in one, a second call tells the rest.
func (r *Runner) endWatch(err error) {
	w := r.watch
	if w == nil {
		return
	}
	o := &w.outcome
	o.Status, o.BodyBytes, o.Err = 0, r.bodyBytes, cmp.Or(o.Err, err, r.overload)
	if r.responded {
		o.Status = cmp.Or(r.status, 200)
	}
	if !o.Rejected {
		o.Duration = time.Since(w.started)
	}
	for last := len(w.waiting) - 1; last >= 0; last-- {
		f := w.waiting[last]
		w.waiting[last], w.waiting = nil, w.waiting[:last]
		f(o)
	}
	o.RemoteAddr, o.Err, r.watch = nil, nil, nil
}

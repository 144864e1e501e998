package exchange

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/message"
)

// A Runner takes requests through their life, one after another, over one Transport.
// The driver calls Attach, and then for each request Begin, fills in the head of X.Request, and calls Serve.
//
// It belongs to the driver's goroutine, apart from PeerLeft, Interrupt and the timers.
// Locks are taken in this order: Exchange.mu or Lifetime.mu, then the transport's own, then Runner.mu.
type Runner struct {
	// X holds the current request and response. It is replaced when someone else may keep the old one.
	X *Exchange
	// Reads and Writes limit the waits for the request's body and for the response.
	Reads, Writes Timer
	// Memory is what the request holds of the server's budget, until its end.
	Memory Account
	// Parent, if set, is the parent of the request's context.
	Parent context.Context
	// Spoiled is set for good if another goroutine is still inside Transport.ReadBody at the end of a request.
	Spoiled bool
	// RunHijacker is set when Serve returns ErrHijacked, unless the handler took the connection itself.
	RunHijacker func()

	transport Transport
	conn      *Conn
	config    *Config
	request

	tick    *Tick // with started, the last reading of the clock, as in Exchange
	started time.Duration

	mu              sync.Mutex              // guards the fields up to cause
	cancel          context.CancelCauseFunc // of the request's context, if it has one
	ignoresShutdown *atomic.Bool            // of the exchange that has that context
	source          io.Reader               // the response's body, while it is being streamed
	events          bool                    // that is an event stream
	unsized         bool                    // its length is unknown
	cause           error                   // why it was interrupted
	stopped         atomic.Bool             // cause is set
	interrupts      sync.WaitGroup          // calls of the source's CloseWithError

	previous, next *Runner // in the Lifetime's list, which its lock guards
	listed         bool
}

// A request is what the server must remember of a request, whatever the handler does to it.
type request struct {
	// Head is set if the method is HEAD.
	Head bool
	// Last is set if the peer asked for the connection to be closed.
	Last bool
	// Refused is set if the response is the server's own, and the request may not have been read to its end.
	Refused bool
	// EndPending is set by the driver if the end of the request is still to come, though its Length may be zero.
	EndPending bool
	// Pipelined is set by the driver if the request was read together with one that this Runner has served.
	Pipelined bool
	// Waited is set by the driver, if the server has a MaxQueueWait: the time since the request arrived.
	Waited time.Duration
	// Content says whether the response's body is sent.
	Content Content

	responded bool // the response has begun
	sentWhole bool // by Send
	hijacked  bool
	starved   bool // a lack of memory has taken from the time for its body
	status    int
	bodyBytes int64
	overload  error   // why the response is a 503; set under X.mu
	failure   error   // of a write of the body
	upload    *upload // set if the handler reads the body itself
	watch     *watch  // set from the handler's return to the response's end, if anyone waits for that
}

// Init gives a new Runner its transport.
func (r *Runner) Init(t Transport, cfg *Config) {
	r.transport, r.X, r.Memory.Budget = t, cfg.NewExchange(), &cfg.Budget
	r.Reads.Clock, r.Writes.Clock = &cfg.Clock, &cfg.Clock
}

// Attach makes c the connection of the requests that follow.
func (r *Runner) Attach(c *Conn) {
	r.conn, r.config, r.Reads.expired = c, c.Config, &c.Lifetime.late
	r.X.attach(r)
}

// Detach drops the references to the connection, so that the Runner can wait in a pool.
func (r *Runner) Detach() { r.conn, r.X.runner, r.X.nc = nil, nil, nil }

// Begin starts the request that has the given number on its connection.
func (r *Runner) Begin(number uint64) {
	cfg := r.config
	r.request = request{}
	r.Reads.Reset(cfg.ReadTimeout)
	r.Writes.Reset(cfg.WriteTimeout)
	r.X.begin(number, r.conn)
}

// Serve answers the request, or refuses it if fault says what is wrong with its head. It returns why the request
// failed, or ErrHijacked. If the user's code panics or exits the goroutine, the driver must call Crashed.
func (r *Runner) Serve(fault error) error {
	x, cfg := r.X, r.config
	r.Head, r.Last = string(x.requestHead.Method) == "HEAD", x.requestHead.Close
	if fault == nil {
		fault = r.admit()
	}
	if fault != nil {
		return r.finish(r.refuse(fault))
	}
	r.conn.Requests.Add(1)
	if !cfg.LazyTime {
		// The clock costs a pipelined request a twentieth of its time, so it is read only for programs that ask.
		if !r.Pipelined || r.tick == nil || r.conn.Lifetime.timeAsked.Load() {
			r.tick = cfg.Clock.Now()
			r.started = time.Since(r.tick.At)
		}
		x.tick, x.started = r.tick, r.started
	}
	cfg.Handle(x)
	return r.finish(r.conclude())
}

// admit applies the limits and makes the body available. It returns nil if the handler is to be called.
func (r *Runner) admit() error {
	cfg, h := r.config, r.X.requestHead
	if r.Waited > cfg.MaxQueueWait && !r.X.IsProbe() && cfg.shedder.sheds(r.Waited, cfg.MaxQueueWait) {
		return ErrQueueWait
	}
	if !hasShortHead(h) {
		if err := cfg.checkCounts(h); err != nil {
			return err
		}
		if len(h.Raw) > FreeSize && !r.Memory.Charge(2*len(h.Raw)) { // about what its text and its list take
			return ErrNoMemory
		}
	}
	if cfg.GetOnly && !r.Head && string(h.Method) != "GET" {
		return message.ErrGetOnly
	}
	limit := cfg.MaxBodyBytes
	if cfg.RequestLimits != nil {
		own := cfg.RequestLimits(r.X)
		if own.ReadTimeout != 0 {
			r.Reads.Reset(own.ReadTimeout)
		}
		own = own.or(cfg.Limits)
		r.Writes.Reset(own.WriteTimeout)
		limit = own.MaxBodyBytes
	}
	if h.Length != 0 || r.EndPending || h.Fields.Has(fields.Expect) || cfg.StreamBodies {
		return r.receiveBody(limit)
	}
	return nil
}

// finish ends the request, and leaves X ready for the next.
func (r *Runner) finish(err error) error {
	if r.hijacked {
		err = nil
	}
	if r.upload != nil && !r.EndUpload() {
		r.Spoiled = true
	}
	err = r.transport.End(err)
	if r.watch != nil {
		r.endWatch(err)
	}
	r.Discard()
	if r.hijacked {
		return ErrHijacked
	}
	return err
}

// Discard empties X. Serve does that itself; the driver calls it for a request that it began and does not serve.
func (r *Runner) Discard() {
	x := r.X
	kept := r.Spoiled || x.late.Load() != nil
	if rc := x.context.Load(); rc != nil {
		r.forgetContext()
		rc.cancel(ErrResponseEnded)
		kept = kept || r.config.CancelOnDisconnect // whoever has its Done will ask for its Err
	}
	if kept || mem.Debug {
		r.replaceExchange()
	}
	x.end(r.config, kept)
	if rc := x.context.Load(); rc != nil {
		r.forgetContext() // again, since closing a user value may have made it
		rc.cancel(ErrResponseEnded)
		if x == r.X {
			x.context.Store(nil)
		}
	}
	r.Memory.Release()
}

// replaceExchange leaves X to whoever still holds it, and begins a new one in its place.
func (r *Runner) replaceExchange() {
	number := r.X.number
	r.forgetContext()
	r.X = r.config.NewExchange()
	r.X.attach(r)
	r.X.begin(number, r.conn)
}

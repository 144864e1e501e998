package exchange

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/brisk/brisk/internal/msgstate"
)

// The causes with which a request's context is cancelled.
var (
	ErrPeerLeft      = errors.New("brisk: the peer closed the connection")
	ErrResponseEnded = errors.New("brisk: the response has ended")
	ErrShuttingDown  = errors.New("brisk: the server is shutting down")
)

type requestContext struct {
	context.Context // what the server made, or else what SetContext was given
	made            context.Context
	cancel          context.CancelCauseFunc // of made
}

// Context returns the request's context, and makes it on the first call.
// Disconnects are watched only when a context or an event stream needs it.
func (x *Exchange) Context() context.Context {
	if rc := x.context.Load(); rc != nil {
		return rc.Context
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.context.Load() == nil {
		ctx, cancel := context.WithCancelCause(cmp.Or(x.parent, context.Background()))
		if x.cause != nil {
			cancel(x.cause)
		} else if x.runner != nil {
			x.runner.keepCancel(x, cancel)
		}
		x.context.Store(&requestContext{ctx, ctx, cancel})
	}
	return x.context.Load().Context
}

// SetContext makes c what Context returns.
func (x *Exchange) SetContext(c context.Context) {
	own := x.ownContext()
	x.context.Store(&requestContext{c, own.made, own.cancel})
}

func (x *Exchange) ownContext() *requestContext {
	if x.context.Load() == nil {
		x.Context()
	}
	return x.context.Load()
}

// IgnoreShutdown keeps a shutdown from cancelling the request's context. It is for a response that is relayed
// from code or a server that could not tell that from a disconnect, and would end early as if it were complete.
func (x *Exchange) IgnoreShutdown() { x.ignoresShutdown.Store(true) }

// HeedShutdown undoes IgnoreShutdown. Call it before the handler returns.
func (x *Exchange) HeedShutdown() { x.ignoresShutdown.Store(false) }

// Done returns the channel of the RequestCtx itself, which is nil without a server.
func (x *Exchange) Done() <-chan struct{} {
	if x.doneIsCancel.Load() {
		return x.ownContext().made.Done()
	}
	if lifetime := x.lifetime.Load(); lifetime != nil {
		return lifetime.announced
	}
	return nil
}

// Err returns context.Canceled once Done is closed.
func (x *Exchange) Err() error {
	select {
	case <-x.Done():
		return context.Canceled
	default:
		return nil
	}
}

// Value lets package context find the cancellation behind Done, which saves it a goroutine, and serves Of.
func (x *Exchange) Value(key any) any {
	if key == (exchangeKey{}) {
		return x
	}
	if rc := x.context.Load(); rc != nil && x.doneIsCancel.Load() {
		return rc.made.Value(key)
	}
	return nil
}

type exchangeKey struct{}

// Of returns the exchange of the RequestCtx that ctx is or descends from, or nil.
func Of(ctx context.Context) *Exchange {
	x, _ := ctx.Value(exchangeKey{}).(*Exchange)
	return x
}

// keepCancel has cancel called when the peer leaves, or when a shutdown concerns the request. It needs X.mu.
func (r *Runner) keepCancel(x *Exchange, cancel context.CancelCauseFunc) {
	r.mu.Lock()
	r.cancel, r.ignoresShutdown = cancel, &x.ignoresShutdown
	r.mu.Unlock()
	if r.config.CancelOnDisconnect {
		r.conn.Lifetime.list(r)
	}
	select {
	case <-r.conn.Lifetime.announced:
		r.announceShutdown()
	default:
	}
	r.transport.WatchPeer()
}

func (r *Runner) forgetContext() {
	if r.config.CancelOnDisconnect {
		r.conn.Lifetime.unlist(r)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cancel, r.ignoresShutdown = nil, nil
}

// PeerLeft says that the peer has stopped sending, or is gone. It may still want its answer,
// so of the streams only an event stream, which would never end, is interrupted.
func (r *Runner) PeerLeft() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cancel != nil {
		r.cancel(ErrPeerLeft)
	}
	if r.events && r.conn.HasPeer() {
		r.stopSource(ErrPeerLeft)
	}
}

// Interrupt says that the response cannot be sent. It cancels the context and ends the body's stream.
func (r *Runner) Interrupt(cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopSource(cause)
	if r.cancel != nil {
		r.cancel(cause)
	}
}

// stopSource needs r.mu. The source is the user's code, so it is closed on a goroutine that holds no lock.
func (r *Runner) stopSource(cause error) {
	if r.source == nil || r.cause != nil {
		return
	}
	r.cause = cause
	r.stopped.Store(true)
	if source, ok := r.source.(msgstate.Interrupter); ok {
		c := r.conn
		r.interrupts.Go(func() { c.Guard(func() { _ = source.CloseWithError(cause) }) })
	}
}

// beginStream makes source known to those who may have to interrupt it.
func (r *Runner) beginStream(source io.Reader, events, unsized bool) {
	r.mu.Lock()
	r.source, r.events, r.unsized = source, events, unsized
	r.mu.Unlock()
	r.conn.Lifetime.list(r)
	if events && r.conn.HasPeer() {
		r.transport.WatchPeer()
	}
}

// endStream returns why the stream was interrupted, or nil.
func (r *Runner) endStream() error {
	r.mu.Lock()
	cause := r.cause
	r.source, r.events, r.unsized, r.cause = nil, false, false, nil
	r.stopped.Store(false)
	r.mu.Unlock()
	r.conn.Lifetime.unlist(r)
	r.interrupts.Wait()
	return cause
}

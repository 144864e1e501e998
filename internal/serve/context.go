package serve

import "context"

type requestContext struct {
	context.Context
	cancel context.CancelCauseFunc
}

// Context returns the request's context, and makes it on the first call.
func (x *Exchange) Context() context.Context {
	if rc := x.context.Load(); rc != nil {
		return rc.Context
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.context.Load() == nil {
		ctx, cancel := context.WithCancelCause(context.Background())
		x.context.Store(&requestContext{ctx, cancel})
		if x.cause != nil {
			cancel(x.cause)
		} else if x.onStream() {
			x.stream.cancelOnDeparture(cancel)
		} else if x.conn != nil {
			x.conn.cancelOnDeparture(cancel)
		}
	}
	return x.context.Load().Context
}

// UseContext gives an adopted exchange the context of its Host.
func (x *Exchange) UseContext(ctx context.Context, cancel context.CancelCauseFunc) {
	x.context.Store(&requestContext{ctx, cancel})
}

// Done returns the channel of the RequestCtx itself, which is nil without a server.
func (x *Exchange) Done() <-chan struct{} {
	if x.doneIsCancel.Load() {
		return x.Context().Done()
	}
	if epoch := x.epoch.Load(); epoch != nil {
		return epoch.done
	}
	return nil
}

// Err returns context.Canceled once Done is closed.
func (x *Exchange) Err() error {
	if isDone(x.Done()) {
		return context.Canceled
	}
	return nil
}

// Value lets package context find the cancellation behind Done, which saves it a goroutine, and serves ExchangeOf.
func (x *Exchange) Value(key any) any {
	if key == (exchangeKey{}) {
		return x
	}
	if rc := x.context.Load(); rc != nil && x.doneIsCancel.Load() {
		return rc.Value(key)
	}
	return nil
}

type exchangeKey struct{}

// ExchangeOf returns the exchange of the RequestCtx that ctx is or descends from, or nil.
func ExchangeOf(ctx context.Context) *Exchange {
	x, _ := ctx.Value(exchangeKey{}).(*Exchange)
	return x
}

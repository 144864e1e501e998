package brisk

import (
	"net"
	"reflect"
	"runtime"

	"github.com/brisk/brisk/internal/serve"
)

// app is a Server as package serve calls it, under a name that keeps these methods out of the API.
type app Server

func (a *app) NewExchange() *serve.Exchange {
	ctx := &RequestCtx{server: (*Server)(a)}
	ctx.exchange.Bind(ctx, &ctx.Request, &ctx.Response)
	return &ctx.exchange
}

func ctxOf(x *serve.Exchange) *RequestCtx { return x.Owner.(*RequestCtx) }

func (a *app) Handle(x *serve.Exchange) { a.Handler(ctxOf(x)) }

func (a *app) HandlerName() string {
	return runtime.FuncForPC(reflect.ValueOf(a.Handler).Pointer()).Name()
}

func (a *app) HandleError(x *serve.Exchange, err error) bool {
	if a.ErrorHandler != nil {
		a.ErrorHandler(ctxOf(x), err)
	}
	return a.ErrorHandler != nil
}

func (a *app) Expect(x *serve.Exchange) int {
	if a.ExpectHandler != nil {
		return a.ExpectHandler(ctxOf(x))
	}
	if a.ContinueHandler != nil && !a.ContinueHandler(&x.Request.Header) {
		return StatusExpectationFailed
	}
	return StatusContinue
}

func (a *app) RequestLimits(x *serve.Exchange) serve.Limits {
	own := a.HeaderReceived(&x.Request.Header)
	return serve.Limits{ReadTimeout: own.ReadTimeout, WriteTimeout: own.WriteTimeout, MaxBodyBytes: own.MaxRequestBodySize}
}

func (a *app) Protocol(name string) func(net.Conn) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.protocols[name]
}

func (a *app) RejectionWatchers() []func(*Outcome) { return a.onReject }

func (a *app) StateChanged(c net.Conn, state serve.State) { a.ConnState(c, ConnState(state)) }

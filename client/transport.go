package client

import (
	"github.com/brisk/brisk/hook"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/message"
)

// A RoundTripper makes one attempt at a call. With an error it reports whether another could help;
// the client's retry rules then decide. req.GetTimeOut is the time that the call has left, or zero.
type RoundTripper interface {
	RoundTrip(hc *HostClient, req *message.Request, resp *message.Response) (retry bool, err error)
}

// DefaultTransport speaks HTTP/1.1 or HTTP/2 over the HostClient's pool. A RoundTripper that
// hands its request on to it hands on the call's context too.
var DefaultTransport RoundTripper = &transport{}

type transport struct{}

func (*transport) RoundTrip(hc *HostClient, req *message.Request, resp *message.Response) (retry bool, err error) {
	call := callUnder(msgstate.Of(req).Context, req)
	hc.begin(&call)
	resetResponse(resp)
	return hc.roundTrip(&call, req, resp)
}

func (h *HostClient) attempt(call *call, req *message.Request, resp *message.Response) (retryable bool, err error) {
	resetResponse(resp)
	custom := h.Transport
	if custom == nil {
		custom = hook.Value(&DefaultTransport)
	}
	if _, ours := custom.(*transport); ours {
		return h.roundTrip(call, req, resp)
	}

	state, timeout := msgstate.Of(req), req.GetTimeOut()
	outer := state.Context
	defer func() {
		state.Context = outer
		req.SetTimeout(timeout)
	}()
	state.Context = call.ctx
	req.SetTimeout(call.remaining())
	if retryable, err = custom.RoundTrip(h, req, resp); err == ErrTimeout && call.done != nil {
		if ended := call.ended(); ended != nil {
			err = ended // the timeout may have been the context's
		}
	}
	return retryable, err
}

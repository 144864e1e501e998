package exchange

import (
	"slices"

	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/message"
)

// SendHints writes a 103 response with the Link fields of resp, if it has any.
func (x *Exchange) SendHints(req *message.Request, resp *message.Response) error {
	links := slices.DeleteFunc(slices.Clone(msgstate.ResponseHeadOf(&resp.Header).Fields.All),
		func(f fields.Field) bool { return !f.Is(message.HeaderLink) })
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case x.cause != nil || len(links) == 0:
		return x.cause
	case x.runner != nil:
		return x.runner.sendInterim(message.StatusEarlyHints, links)
	case !req.Header.IsHTTP11():
		return nil
	case x.nc == nil:
		return ErrNilConnection
	}
	_, err := x.nc.Write(http1.AppendInterim(nil, message.StatusEarlyHints, links))
	return err
}

// SendInterim sends h as a 1xx response, if the peer can take one.
func (x *Exchange) SendInterim(h *fields.ResponseHeader) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.runner == nil {
		return x.cause
	}
	return x.runner.sendInterim(h.Status, slices.DeleteFunc(slices.Clone(h.Fields.All), func(f fields.Field) bool {
		return f.Kind == fields.ContentLength || f.Kind == fields.TransferEncoding // RFC 9110, 8.6; RFC 9112, 6.1
	}))
}

func (r *Runner) sendInterim(status int, list []fields.Field) error {
	if r.responded {
		return nil
	}
	if !r.Writes.Fixed() {
		defer r.Writes.restart() // the response's own time has not begun
	}
	return r.transport.WriteInterim(status, list)
}

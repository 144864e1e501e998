package exchange

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/brisk/brisk/internal/msgstate"
)

// A handler usually fills in a response, which is sent when it returns. With the methods here it pushes
// the response itself, part by part. They are for one goroutine at a time, until the handler returns.

// Push sends the response's header, unless that has been done, and adds p to the body.
// The header's Length stands as it is: a count of bytes, or fields.Chunked. The end is sent when the handler returns.
func (r *Runner) Push(p []byte) error {
	if !r.responded {
		r.startResponse()
		r.failure = r.transport.WriteHead(nil, r.Content != ContentSent)
	}
	if r.Content != ContentSent || len(p) == 0 {
		return r.failure
	}
	return r.write(p, false)
}

// Send is Push for a whole response, without trailers.
func (r *Runner) Send(body []byte) {
	if r.startResponse(); r.Content != ContentSent {
		body = nil
	}
	r.sentWhole, r.bodyBytes = true, int64(len(body))
	r.failure = r.transport.WriteHead(body, true)
}

// Flush sends what has been pushed.
func (r *Runner) Flush() error {
	if r.failure == nil {
		r.failure = r.transport.Flush()
	}
	return r.failure
}

// PushFile is SocketTransport.SendFile, for a response that has a length and whose header has been pushed.
func (r *Runner) PushFile(stream io.Reader, length int64) (int64, error) {
	socket, ok := r.transport.(SocketTransport)
	if !ok || r.failure != nil || r.Content != ContentSent {
		return 0, errors.ErrUnsupported
	}
	n, err := socket.SendFile(stream, length)
	r.bodyBytes += n
	if err != errors.ErrUnsupported {
		r.failure = err
	}
	return n, err
}

// endPush ends a response that the handler has pushed.
func (r *Runner) endPush() error {
	missing := int64(r.X.responseHead.Length) - r.bodyBytes
	switch {
	case r.sentWhole || r.hijacked || r.Content != ContentSent:
		return r.failure
	case missing > 0:
		return cmp.Or[error](r.Flush(), SourceError{msgstate.ShortStream(int(missing))})
	}
	return r.write(nil, true)
}

// Responded reports whether the response to the latest request has begun.
func (r *Runner) Responded() bool { return r.responded }

// Conn returns the request's connection.
func (r *Runner) Conn() *Conn { return r.conn }

// The methods below may be called from any goroutine, until the handler returns.

// Abort cuts off the response, and makes its writes fail.
func (r *Runner) Abort() { r.transport.Abort(ErrAborted) }

// Watch has cancel called if the peer leaves, for a handler that keeps a context of its own and does not use
// Exchange.Context. cancel must not call the Runner. The handler must call Unwatch before it returns.
func (r *Runner) Watch(cancel context.CancelCauseFunc) { r.keepCancel(r.X, cancel) }

// Unwatch undoes Watch.
func (r *Runner) Unwatch() { r.forgetContext() }

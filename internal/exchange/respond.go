package exchange

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/message"
)

// ErrAborted is the error of a request whose handler has asked for it to end without a whole response.
var ErrAborted = errors.New("brisk: the handler aborted the response")

// ErrClientDisconnected is ErrPeerLeft in the words of net/http's HTTP/2 server.
var ErrClientDisconnected = errors.New("client disconnected")

// A SourceError is a failure of the stream that the handler gave as the body, and not of the connection.
type SourceError struct{ Err error }

func (e SourceError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e SourceError) Unwrap() error { return e.Err }

// conclude sends what the handler has produced.
func (r *Runner) conclude() (err error) {
	late := r.X.late.Load()
	r.watch = r.X.takeWatch()
	if late != nil {
		r.substitute(late)
	}
	switch x := r.X; {
	case x.Aborted:
		return ErrAborted
	case r.responded:
		return r.endPush()
	case x.Hijacker != nil && r.mayHijack():
		err = r.hijackAfterHandler()
	default:
		err = r.respond()
	}
	if unsupported, ok := err.(*Unsupported); ok {
		r.conn.log(slog.LevelError, "cannot finish a request", err)
		r.X.Response.Reset()
		r.setResponse(unsupported.Status, unsupported.Text)
		r.X.Explain(err)
		return r.respond()
	}
	return err
}

// substitute leaves an exchange that has timed out to the user's code, and puts late in a new one.
func (r *Runner) substitute(late *message.Response) {
	r.letGo(r.X)
	r.replaceExchange()
	late.CopyTo(r.X.Response)
}

func (r *Runner) setResponse(status int, text string) {
	r.X.Response.SetStatusCode(status)
	r.X.Response.SetBodyString(text)
}

// startResponse gives the header its defaults, and decides whether a body is sent and whether the connection ends.
func (r *Runner) startResponse() {
	x, cfg := r.X, r.config
	h := x.responseHead
	r.responded, r.status, r.Content = true, h.Status, ContentSent
	if r.Head || h.Bodiless() {
		r.Content = ContentRuledOut
	} else if x.Response.SkipBody {
		r.Content = ContentSkipped
	}
	if !r.hijacked {
		h.Close = h.Close || r.Last || cfg.IsLast(x.number) || r.conn.Lifetime.Draining()
	}
	// Resetting a response, as ctx.Error does, resets these too.
	h.DefaultServer, h.NoDate = mem.Bytes(cfg.Name), cfg.NoDate
	h.NoContentType = h.NoContentType || cfg.NoContentType
	if r.conn.Secure && !cfg.QUIC {
		if value := cfg.AltSvc.Load(); value != nil && h.Find(&h.Fields, 0, fields.Other, message.HeaderAltSvc) < 0 {
			h.Add(&h.Fields, fields.Other, message.HeaderAltSvc, *value)
		}
	}
}

// respond writes the response in X, of which the last part may stay in the transport's buffer.
func (r *Runner) respond() error {
	h, body := r.X.responseHead, &r.X.responseState.Body
	r.Writes.restart()
	if len(body.Buffer) > FreeSize && !r.Head && !r.Memory.Try(cap(body.Buffer)) {
		r.shedResponse()
	}
	r.startResponse()
	data := body.Bytes()
	if body.Stream != nil || r.Content == ContentSent || len(data) > 0 {
		h.Length, h.Sized = body.FramedLength(&h.Header), true
	}
	if r.Content != ContentSent {
		data = nil
	} else if body.Stream != nil {
		return r.sendStream(body)
	}
	r.bodyBytes = int64(len(data))
	return r.transport.WriteHead(data, true)
}

// shedResponse is for a response that the memory budget has no room for, and that the peer might never read.
// If the request can safely be made again, it gets a 503. Otherwise the response gets a short time to leave.
func (r *Runner) shedResponse() {
	if x := r.X; x.requestHead.IsIdempotent() && !r.hijacked && !x.IsProbe() {
		x.RefuseForOverload(ErrNoMemory)
	} else {
		r.Memory.Charge(cap(x.responseState.Body.Buffer))
		if timeout := r.Writes.timeout; timeout <= 0 || timeout > maxBudgetWait {
			r.Writes.set(time.Now().Add(maxBudgetWait), false)
		}
	}
}

// sendStream sends a response whose body is a stream, and closes that.
func (r *Runner) sendStream(body *msgstate.Body) (err error) {
	h := r.X.responseHead
	if parkable, ok := body.Stream.(ParkableBody); ok && r.mayParkBody() {
		return r.parkBody(parkable)
	}
	events := h.IsEventStream()
	if events {
		body.MakeInterruptible()
	}
	if r.Writes.timeout > 0 {
		r.Writes.Start(time.Now())
	}
	r.beginStream(body.Stream, events, h.Length < 0)
	defer func() {
		if cause := r.endStream(); err != nil {
			err = cmp.Or(cause, err)
		}
		_ = body.CloseStream(err) // the response is past changing
	}()

	err = r.transport.WriteHead(nil, false)
	// The header waits for the first bytes if they are sure to come soon.
	if _, inMemory := body.Stream.(interface{ Len() int }); err == nil && (h.Length < 0 && !inMemory || r.X.Response.ImmediateHeaderFlush) {
		err = r.transport.Flush()
	}
	if err == nil {
		err = r.pour(body.Stream, h.Length)
	}
	if err == nil {
		err = r.write(nil, true)
	}
	return err
}

// pour writes all of stream, which has the given length or a negative one.
func (r *Runner) pour(stream io.Reader, length int) error {
	if length >= 0 {
		if _, err := r.PushFile(stream, int64(length)); err != errors.ErrUnsupported {
			return err
		}
	}
	switch err := msgstate.Pour((*flushingWriter)(r), stream, length); err {
	case nil, ErrPeerLeft: // a proxy's stream may hear of it first
		return err
	default:
		return cmp.Or[error](r.failure, SourceError{err})
	}
}

// A flushingWriter sends each write at once, as a part of the response's body.
type flushingWriter Runner

func (w *flushingWriter) Write(p []byte) (int, error) {
	r := (*Runner)(w)
	if err := r.write(p, false); err != nil {
		return 0, err
	}
	return len(p), r.Flush()
}

// Unsent is how a transport says that it has dropped n bytes of the body that it was given.
func (r *Runner) Unsent(n int) { r.bodyBytes -= int64(n) }

// write adds to a body whose header has been written. Its first failure is final.
func (r *Runner) write(p []byte, end bool) error {
	if r.failure == nil && r.stopped.Load() {
		r.failure = r.cause
	}
	if r.failure == nil {
		r.bodyBytes += int64(len(p))
		r.failure = r.transport.Write(p, end)
	}
	if r.upload != nil {
		r.upload.answered.Store(true)
	}
	return r.failure
}

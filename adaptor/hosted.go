package adaptor

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/wire/fields"
)

var errPanicked = errors.New("brisk: the handler panicked")

// hosted is the exchange.Transport of one request that came through net/http.
type hosted struct {
	exchange.Runner
	w       http.ResponseWriter
	r       *http.Request
	control *http.ResponseController

	config   exchange.Config
	lifetime exchange.Lifetime
	conn     exchange.Conn

	started   bool // the header has been written
	complete  bool
	stopWatch func() bool
}

func (t *hosted) serve() {
	var nc net.Conn = hostConn{t}
	if t.r.TLS != nil {
		nc = secureHostConn{hostConn{t}}
	}
	t.conn.Open(nc, &t.config, &t.lifetime)
	t.conn.Accepted, t.Parent = true, t.r.Context()
	t.Init(t, &t.config)
	t.Attach(&t.conn)
	t.Begin(0)
	receiveHead(t.X.Request, t.r)

	returned := false
	defer func() {
		if !returned { // the panic goes on to net/http, as any handler's does
			t.Crashed(errPanicked, false)
		}
	}()
	err := t.Serve(nil)
	returned = true
	switch {
	case err == exchange.ErrHijacked:
		t.RunHijacker()
	case err != nil && !t.complete:
		t.conn.LogFault("stream", err)
		panic(http.ErrAbortHandler) // a cut body must not pass for a whole one
	}
}

func (t *hosted) Pending() (arrived, announced int) { return 0, 0 }

func (t *hosted) ReadBody(p []byte) (int, error) {
	head := t.X.RequestHead()
	n, err := t.r.Body.Read(p)
	if err == io.EOF {
		receiveTrailers(head, t.r.Trailer)
	} else if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = brisk.ErrBodyTooLarge
	}
	return n, err
}

func (t *hosted) WriteInterim(status int, list []fields.Field) error {
	if status == http.StatusContinue {
		return nil // net/http sends it at the first read
	}
	out := t.w.Header()
	before := maps.Clone(out)
	for _, f := range list {
		out.Add(string(f.Name), string(f.Value))
	}
	t.w.WriteHeader(status)
	clear(out)
	maps.Copy(out, before)
	return nil
}

func (t *hosted) WriteHead(data []byte, end bool) error {
	out, head := t.w.Header(), t.X.ResponseHead()
	for name, values := range copyFields(t.X.Response.Header.VisitAll) {
		if name == brisk.HeaderContentType {
			out[name] = values
		} else if name != brisk.HeaderTransferEncoding && name != brisk.HeaderContentLength {
			out[name] = append(out[name], values...)
		}
	}
	if _, ok := out[brisk.HeaderContentType]; !ok {
		out[brisk.HeaderContentType] = nil // or net/http would guess one
	}
	if head.Length > 0 {
		out.Set(brisk.HeaderContentLength, strconv.Itoa(head.Length))
	}
	t.started = true
	t.w.WriteHeader(t.X.Response.StatusCode())
	if !end {
		t.stopWatch = context.AfterFunc(t.r.Context(), func() { t.Interrupt(exchange.ErrPeerLeft) })
	}
	return t.Write(data, end)
}

func (t *hosted) Write(data []byte, end bool) (err error) {
	if len(data) > 0 {
		_, err = t.w.Write(data)
	}
	if t.complete = end; end {
		var trailers http.Header
		copyTrailers(&trailers, &t.X.Response.Header)
		for name, values := range trailers {
			t.w.Header()[http.TrailerPrefix+name] = values
		}
	}
	return err
}

func (t *hosted) Flush() error {
	if t.started {
		_ = t.control.Flush() // not every writer can, and the next write reports a failure
	}
	return nil
}

func (t *hosted) End(err error) error {
	if t.stopWatch != nil {
		t.stopWatch()
	}
	return err
}

func (t *hosted) DeadlineChanged(timer *exchange.Timer) error {
	deadline, _ := timer.Deadline()
	if timer == &t.Reads {
		return t.control.SetReadDeadline(deadline)
	}
	return t.control.SetWriteDeadline(deadline)
}

// WatchPeer has nothing to do: the request's context descends from net/http's, and WriteHead watches for a stream.
func (*hosted) WatchPeer() {}

func (t *hosted) Abort(error) { _ = t.control.SetWriteDeadline(exchange.LongAgo) } // without deadlines, writes end by themselves

func (t *hosted) Hijack(how exchange.Takeover) (net.Conn, error) {
	conn, buffered, err := t.control.Hijack()
	if err != nil {
		return nil, &exchange.Unsupported{Reason: "cannot hijack: " + err.Error(), Status: http.StatusNotImplemented, Text: "This connection cannot be hijacked"}
	}
	t.complete = true
	conn.SetDeadline(time.Time{})
	if how.Respond != nil { // net/http writes nothing after a hijack
		if err := cmp.Or(t.X.Response.Write(buffered.Writer), buffered.Flush()); err != nil {
			conn.Close()
			return nil, err
		}
	}
	return &bufferedConn{conn, buffered.Reader}, nil
}

package http3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/quic-go/quic-go/http3"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

// A call is one request on a clientConn. quic-go sends its body on another goroutine, which may outlast do.
type call struct {
	conn   *clientConn
	client *brisk.HostClient
	ctx    context.Context
	cancel context.CancelCauseFunc
	ended  sync.Once
	sent   bool // the header has been
	spent  bool // and so the body's stream cannot be again

	mu  sync.Mutex
	req *brisk.Request // nil once do has returned
}

func newCall(conn *clientConn, hc *brisk.HostClient, req *brisk.Request) *call {
	c := &call{conn: conn, client: hc, req: req}
	c.ctx, c.cancel = context.WithCancelCause(cmp.Or(msgstate.Of(req).Context, context.Background()))
	c.limit(req.GetTimeOut())
	return c
}

// limit ends the call after timeout, if that is positive, unless stop is called first.
func (c *call) limit(timeout time.Duration) (stop func() bool) {
	if timeout <= 0 {
		return func() bool { return true }
	}
	timer := time.AfterFunc(timeout, func() { c.cancel(brisk.ErrTimeout) })
	context.AfterFunc(c.ctx, func() { timer.Stop() })
	return timer.Stop
}

// An unservedError means that the server has not acted on the request, which can be sent again.
type unservedError struct{ error }

var errEnded = errors.New("brisk: the response has ended")

// end cancels what is left of the stream. With last, the connection gets no other call.
func (c *call) end(last bool) {
	c.ended.Do(func() {
		c.cancel(errEnded)
		c.conn.release(last)
	})
}

func (c *call) do(resp *brisk.Response) (retry bool, err error) {
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.req = nil
	}()
	select {
	case <-c.conn.ready:
	case <-c.ctx.Done():
		defer c.end(false)
		return false, c.explain(nil)
	}
	if err := c.conn.err; err != nil {
		c.end(true)
		return false, unservedError{err}
	}
	out, err := c.convert()
	if err != nil {
		c.end(false)
		return false, err
	}
	in, err := c.conn.http.RoundTrip(out)
	if err == nil {
		err = c.receive(in, resp)
		return err != brisk.ErrBodyTooLarge, err
	}
	reset, _ := errors.AsType[*http3.Error](err)
	unserved := c.ctx.Err() == nil && (!c.sent || reset != nil && reset.ErrorCode == http3.ErrCodeRequestRejected)
	defer c.end(unserved)
	if unserved && !c.spent {
		return false, unservedError{err}
	}
	return true, c.explain(err)
}

// explain returns the error that the client's own transport would.
func (c *call) explain(err error) error {
	cause := context.Cause(c.ctx)
	switch source, inSource := cause.(sourceError); {
	case inSource:
		return source.error
	case cause == brisk.ErrTimeout:
		return cause
	case cause != nil && cause != errEnded:
		return c.ctx.Err()
	}
	return fmt.Errorf("brisk: calling %s over HTTP/3: %w", c.client.Addr, err)
}

// convert returns the request as quic-go takes it, which shares no memory with the caller's.
func (c *call) convert() (*http.Request, error) {
	req := c.req
	h := msgstate.RequestHeadOf(&req.Header)
	body, err := msgstate.Of(req).Prepare(h, req.URI(), req.UseHostHeader)
	if err == nil && body.Spool != nil {
		err = body.Load()
	}
	if err != nil {
		return nil, err
	}
	host := string(req.Header.Host())
	out := &http.Request{Method: string(req.Header.Method()), Host: host, Header: http.Header{"User-Agent": nil}, ContentLength: int64(h.Length)}
	if out.URL, err = url.ParseRequestURI(string(h.Target)); err != nil {
		return nil, err
	}
	out.URL.Scheme, out.URL.Host = "https", host
	if path, _, _ := strings.Cut(string(h.Target), "?"); !strings.HasPrefix(path, "//") && strings.HasPrefix(path, "/") {
		out.URL.Opaque = path // so that it is not encoded anew
	}
	for name, value := range req.Header.All() {
		switch fields.KindOf(string(name)) {
		case fields.Host, fields.ContentLength, fields.TransferEncoding, fields.Connection, fields.Trailer:
		default:
			out.Header.Add(string(name), string(value))
		}
	}
	if h.Length > 0 && !h.NoContentType && out.Header["Content-Type"] == nil {
		out.Header.Set("Content-Type", fields.DefaultRequestType)
	}

	stopWriteTimer, upload := c.limit(c.client.WriteTimeout), func() {}
	if body.Stream != nil {
		upload = c.attachStream(out, body, h.Length)
	} else if len(body.Bytes()) > 0 {
		out.Body = io.NopCloser(bytes.NewReader(bytes.Clone(body.Bytes())))
	}
	if h.Length < 0 {
		out.Trailer = http.Header{}
		c.copyTrailers(out.Trailer)
	}
	return out.WithContext(httptrace.WithClientTrace(c.ctx, &httptrace.ClientTrace{
		WroteHeaders: func() {
			c.sent = true
			upload()
		},
		WroteRequest: func(httptrace.WroteRequestInfo) {
			stopWriteTimer()
			c.limit(c.client.ReadTimeout)
		},
	})), nil
}

// attachStream gives out a body, and returns the function that takes the stream from the request and starts to send it.
func (c *call) attachStream(out *http.Request, body *msgstate.Body, length int) (start func()) {
	r, w := io.Pipe()
	out.Body = r
	return func() {
		taken := msgstate.Body{Stream: body.Stream}
		body.Stream, c.spent = nil, true
		context.AfterFunc(c.ctx, func() { r.CloseWithError(context.Cause(c.ctx)) })
		go func() {
			err := msgstate.Pour(w, taken.Stream, length)
			if err == nil && length < 0 {
				c.copyTrailers(out.Trailer)
			}
			if err != nil && err != io.ErrClosedPipe { // which only means that the server wants no more
				c.cancel(sourceError{err})
			}
			_ = taken.CloseStream(err) // the request is past changing
			w.CloseWithError(err)
		}()
	}
}

// A sourceError is a failure of the stream that the caller gave as the body.
type sourceError struct{ error }

// copyTrailers does nothing once the request is its caller's again.
func (c *call) copyTrailers(to http.Header) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.req == nil {
		return
	}
	h := msgstate.RequestHeadOf(&c.req.Header)
	for _, announced := range h.TrailerNames() {
		var values []string
		for value := range h.TrailerValues(string(announced.Name)) {
			values = append(values, string(value))
		}
		to[http.CanonicalHeaderKey(string(announced.Name))] = values
	}
}

// receive fills in resp, and ends the call unless its body is streamed.
func (c *call) receive(in *http.Response, resp *brisk.Response) error {
	h, state := msgstate.ResponseHeadOf(&resp.Header), msgstate.Of(resp)
	resp.SetStatusCode(in.StatusCode)
	resp.Header.SetProtocol([]byte(fields.ProtocolHTTP3))
	h.HTTP2, state.Remote, state.Local = true, c.conn.http.RemoteAddr(), c.conn.http.LocalAddr()
	for _, name := range slices.Sorted(maps.Keys(in.Header)) {
		for _, value := range in.Header[name] {
			resp.Header.Add(c.nameOf(name), value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in.Trailer)) {
		h.Announce(name)
	}

	body := &download{c, in, h}
	if resp.SkipBody || c.req.Header.IsHead() || h.Bodiless() {
		return body.Close()
	}
	if resp.StreamBody {
		resp.SetBodyStream(body, int(in.ContentLength))
		context.AfterFunc(c.ctx, func() { c.end(false) })
		return nil
	}
	defer body.Close()
	var source io.Reader = body
	limit := int64(c.client.MaxResponseBodySize)
	if limit > 0 {
		if in.ContentLength > limit {
			return brisk.ErrBodyTooLarge
		}
		source = io.LimitReader(body, max(limit, limit+1))
	}
	n, err := io.Copy(resp.BodyWriter(), source)
	if limit > 0 && n > limit {
		return brisk.ErrBodyTooLarge
	}
	if in.ContentLength < 0 && len(in.Trailer) == 0 {
		resp.Header.SetContentLength(int(n))
	}
	return err
}

// nameOf undoes quic-go's normalizing, for a client that wants names as they came.
func (c *call) nameOf(name string) string {
	if c.client.DisableHeaderNamesNormalizing {
		return strings.ToLower(name)
	}
	return name
}

// A download is a response's body. At its end it stores the trailers.
type download struct {
	call *call
	from *http.Response
	head *fields.ResponseHeader
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.from.Body.Read(p)
	switch {
	case err == nil:
		return n, nil
	case err != io.EOF:
		err = d.call.explain(err)
	case d.head != nil:
		for _, name := range slices.Sorted(maps.Keys(d.from.Trailer)) {
			for _, value := range d.from.Trailer[name] {
				if fields.MayTrail(name) {
					d.head.Add(&d.head.Trailers, fields.KindOf(name), d.call.nameOf(name), value)
				}
			}
		}
		d.head = nil
	}
	d.call.end(false)
	return n, err
}

func (d *download) Close() error {
	d.from.Body.Close()
	d.call.end(false)
	return nil
}

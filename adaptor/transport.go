package adaptor

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/stdhttp"
)

// A Transport is an http.RoundTripper that sends with a brisk client. The zero value is ready to use.
//
// Both bodies are streamed, with their trailers, and the request's context cancels the call.
// The body of a 101 response is an io.ReadWriteCloser.
//
// Unlike http.DefaultTransport, it asks for compression and uses a proxy only if its Client is set to.
// It calls no httptrace hooks, so use the client's Trace, and it leaves Response.TLS nil.
type Transport struct {
	// Client is a *brisk.Client, a *brisk.HostClient or the like, whose settings apply. Nil means a shared
	// Client that dials IPv4 and IPv6, adds no User-Agent, and waits up to a minute for a free connection.
	Client interface {
		DoContext(context.Context, *brisk.Request, *brisk.Response) error
	}
}

var sharedClient = &brisk.Client{DialDualStack: true, NoDefaultUserAgentHeader: true, MaxConnWaitTimeout: time.Minute}

var errNoHost = errors.New("brisk: the request needs a URL with a scheme and a host")

// maxSendings is how often a request with GetBody is sent at most.
const maxSendings = 8

// RoundTrip sends r and returns when the header of the response has come. It follows no redirects.
// With r.GetBody a body of any size is sent again if an HTTP/2 server refuses the request unprocessed,
// and an idempotent request once more if the server closes the connection without answering.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	for body, sendings := r.Body, 1; ; sendings++ {
		out, closeBody := *r, func() error { return nil }
		if out.Body = body; body != nil && body != http.NoBody {
			closeBody = sync.OnceValue(body.Close)
			out.Body = readCloser{body, closeBody}
		}
		resp, err := t.send(&out)
		if err == nil {
			return convertResponse(resp, r, closeBody), nil
		}
		_ = closeBody() // err says more
		again := errors.Is(err, errs.NotReplayable) || sendings == 1 && err == brisk.ErrConnectionClosed && isIdempotent(r)
		if !again || r.GetBody == nil || sendings == maxSendings {
			return nil, err
		}
		if body, err = r.GetBody(); err != nil {
			return nil, err
		}
	}
}

// isIdempotent is net/http's rule for a request that may be sent twice.
func isIdempotent(r *http.Request) bool {
	switch r.Method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		return true
	}
	_, keyed := r.Header["Idempotency-Key"]
	_, xKeyed := r.Header["X-Idempotency-Key"]
	return keyed || xKeyed
}

// send takes no message from a pool, since the upload and the download both outlast it.
func (t *Transport) send(r *http.Request) (*brisk.Response, error) {
	if r.URL == nil || r.URL.Scheme == "" || r.URL.Host == "" {
		return nil, errNoHost
	}
	r.RequestURI, r.ProtoMajor, r.ProtoMinor = "", 1, 1
	req, resp := new(brisk.Request), &brisk.Response{StreamBody: true}
	ConvertNetHTTPRequestToFastHTTPRequest(r, req)
	req.SetHost(r.URL.Host)
	msgstate.Of(req).KeepPath, req.UseHostHeader = true, true
	if t.Client == nil {
		return resp, sharedClient.DoContext(r.Context(), req, resp)
	}
	return resp, t.Client.DoContext(r.Context(), req, resp)
}

// CloseIdleConnections is what http.Client's method of that name calls.
func (t *Transport) CloseIdleConnections() {
	if t.Client == nil {
		sharedClient.CloseIdleConnections()
	} else if pool, ok := t.Client.(interface{ CloseIdleConnections() }); ok {
		pool.CloseIdleConnections()
	}
}

func convertResponse(resp *brisk.Response, r *http.Request, closeUpload func() error) *http.Response {
	h := &resp.Header
	length, last := max(-1, h.ContentLength()), h.ConnectionClose()
	if status := h.StatusCode(); msgstate.ResponseHeadOf(h).Bodiless() && r.Method != http.MethodHead {
		length, last = 0, last && status != http.StatusSwitchingProtocols
	}
	h.ResetConnectionClose()
	h.SetNoDefaultContentType(true)
	out := &http.Response{
		Status: strconv.Itoa(h.StatusCode()) + " " + string(h.StatusMessage()), StatusCode: h.StatusCode(),
		Proto: string(h.Protocol()), Header: copyFields(h.VisitAll), Trailer: announcedTrailers(h),
		ContentLength: int64(length), Close: last, Request: r,
	}
	_, out.ProtoMajor, out.ProtoMinor = stdhttp.VersionOf([]byte(out.Proto))
	out.TransferEncoding = out.Header[brisk.HeaderTransferEncoding]
	delete(out.Header, brisk.HeaderTransferEncoding)
	delete(out.Header, brisk.HeaderTrailer)

	stream := resp.BodyStream()
	switch body := resp.Body; {
	case stream != nil:
	case len(body()) > 0: // a client that does not stream
		stream = bytes.NewReader(body())
	default:
		out.Body = http.NoBody
		return out
	}
	out.Body = &trailedBody{
		readCloser{stream, func() (err error) {
			if closer, ok := stream.(io.Closer); ok {
				err = closer.Close()
			}
			_ = closeUpload() // the caller asks about the response
			return err
		}},
		func() { copyTrailers(&out.Trailer, h) },
	}
	if tunnel, ok := stream.(io.ReadWriteCloser); ok {
		out.Body = tunnel
	}
	return out
}

type readCloser struct {
	io.Reader
	close func() error
}

func (c readCloser) Close() error { return c.close() }

package adaptor

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/stdhttp"
	"github.com/brisk/brisk/internal/wire/fields"
)

// maxBuffered is the most of a response that waits in memory for its handler to return.
const maxBuffered = 1 << 20

type writerState int

const (
	buffering writerState = iota // the brisk handler waits, and the writer fills its response
	streaming
	hijacked
	finished
)

// A responseWriter is the http.ResponseWriter of one request.
type responseWriter struct {
	borrowed borrowedCtx
	released chan struct{} // closed when the brisk handler may return
	crash    any           // what it must then panic with
	context  context.Context
	cancel   context.CancelFunc
	method   string
	http1    bool
	buffered bool // the server read the whole body before it called the handler
	header   http.Header

	mu       sync.Mutex // handlers may flush from a timer, and outlast their goroutine
	state    writerState
	status   int // zero until the header is fixed
	sniff    bool
	length   int // as declared, or -1
	written  int
	trailers []string
	stream   *responseStream
	deadline atomic.Pointer[time.Time] // for writes; set without mu, which a write that waits holds
}

func (w *responseWriter) Header() http.Header { return w.header }

func (w *responseWriter) WriteHeader(status int) {
	stdhttp.CheckStatus(status)
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.status != 0 || w.state != buffering:
	case status == http.StatusEarlyHints:
		w.sendHints()
	case status >= 200 || status == http.StatusSwitchingProtocols:
		w.borrowed.ctx.SetStatusCode(status)
		w.fixHeader()
	}
}

func (w *responseWriter) sendHints() {
	h, links := &w.borrowed.ctx.Response.Header, w.header[brisk.HeaderLink]
	earlier := copyFields(h.VisitAll)[brisk.HeaderLink]
	for _, link := range links {
		h.Add(brisk.HeaderLink, link)
	}
	_ = w.borrowed.ctx.EarlyHints() // the final response fails too
	h.Del(brisk.HeaderLink)
	for _, link := range earlier {
		h.Add(brisk.HeaderLink, link)
	}
}

// fixHeader adds the handler's fields to the response, once. Later changes count only as trailers.
func (w *responseWriter) fixHeader() {
	if w.status != 0 {
		return
	}
	h := &w.borrowed.ctx.Response.Header
	head := msgstate.ResponseHeadOf(h)
	w.status = h.StatusCode()
	for name, values := range w.header {
		for _, value := range values {
			w.addField(h, name, value)
		}
	}
	types, typed := w.header[brisk.HeaderContentType]
	w.sniff = !typed && !head.Fields.Has(fields.ContentType) && !head.Fields.Has(fields.ContentEncoding)
	if !w.sniff && (len(types) == 0 || types[0] == "") {
		h.SetNoDefaultContentType(true)
	}
}

func (w *responseWriter) addField(h *brisk.ResponseHeader, name, value string) {
	switch kind := fields.KindOf(name); {
	case strings.HasPrefix(name, http.TrailerPrefix):
	case kind == fields.Date:
		msgstate.ResponseHeadOf(h).Put(kind, value)
	case kind == fields.Trailer:
		for name := range stdhttp.Elements([]string{value}) {
			if key := http.CanonicalHeaderKey(name); h.AddTrailer(name) == nil && !slices.Contains(w.trailers, key) {
				w.trailers = append(w.trailers, key)
			}
		}
	case kind == fields.ContentLength:
		if n, err := strconv.Atoi(value); err == nil && n >= 0 {
			w.length = n
			h.SetContentLength(n)
		}
	default:
		h.Add(name, value)
	}
}

func (w *responseWriter) bodiless() bool {
	return w.status < 200 || w.status == http.StatusNoContent || w.status == http.StatusNotModified
}

func (w *responseWriter) WriteString(s string) (int, error) { return w.Write(mem.Bytes(s)) }

func (w *responseWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.ready(); err != nil || len(p) == 0 {
		return 0, err
	}
	if w.bodiless() {
		return 0, http.ErrBodyNotAllowed
	}
	if w.length >= 0 && len(p) > w.length-w.written {
		return 0, http.ErrContentLength
	}
	w.written += len(p)
	kept := 0
	if w.state == buffering {
		kept = len(p) - max(0, w.written-maxBuffered)
		w.borrowed.ctx.Response.AppendBody(p[:kept])
		if kept < len(p) {
			w.startStream()
		}
	}
	if kept == len(p) || w.method == http.MethodHead {
		return len(p), nil
	}
	n, err := w.stream.out.Write(p[kept:])
	return kept + n, err
}

// ready fixes the header, or says why nothing can be written.
func (w *responseWriter) ready() error {
	switch w.state {
	case hijacked:
		return http.ErrHijacked
	case finished:
		return errResponseEnded
	}
	if deadline := w.deadline.Load(); deadline != nil && !deadline.IsZero() && time.Now().After(*deadline) {
		return os.ErrDeadlineExceeded
	}
	w.fixHeader()
	return nil
}

func (w *responseWriter) Flush() { _ = w.FlushError() } // the next write fails too

// FlushError is what http.ResponseController calls.
func (w *responseWriter) FlushError() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch err := w.ready(); {
	case err != nil:
		return err
	case w.state == streaming:
		return w.stream.out.Flush()
	case !w.opensTunnel(): // its header goes out with the hijack that follows
		w.startStream()
	}
	return nil
}

func (w *responseWriter) opensTunnel() bool {
	connected := w.method == http.MethodConnect && w.status < 300
	return w.http1 && w.written == 0 && (w.status == http.StatusSwitchingProtocols || connected)
}

func (w *responseWriter) SetReadDeadline(t time.Time) error {
	return w.borrowed.use(func(ctx *brisk.RequestCtx) error { return ctx.SetReadDeadline(t) })
}

func (w *responseWriter) SetWriteDeadline(t time.Time) error {
	w.deadline.Store(&t)
	return w.borrowed.use(func(ctx *brisk.RequestCtx) error { return ctx.SetWriteDeadline(t) })
}

// EnableFullDuplex has nothing to do for a streamed body, which can always be read while the response is written.
func (w *responseWriter) EnableFullDuplex() error {
	if w.buffered {
		return fmt.Errorf("brisk: full duplex needs Server.StreamRequestBody: %w", http.ErrNotSupported)
	}
	return nil
}

// CloseNotify is for the frameworks that still assert http.CloseNotifier.
func (w *responseWriter) CloseNotify() <-chan bool {
	gone := make(chan bool, 1)
	context.AfterFunc(w.context, func() { gone <- true })
	return gone
}

// finish ends the response of a handler that has returned.
func (w *responseWriter) finish() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.state == hijacked || w.state == finished {
		return
	}
	w.fixHeader()
	if w.state == buffering && !w.bodiless() && w.written < w.length && w.method != http.MethodHead {
		w.startStream() // which falls short, and so cannot pass for a whole response
	}
	if w.state == streaming {
		w.stream.end(stdhttp.Trailers(w.header, w.trailers))
		w.state = finished
		return
	}
	w.detectType()
	setTrailers(&w.borrowed.ctx.Response.Header, stdhttp.Trailers(w.header, w.trailers))
	w.release(finished)
}

func (w *responseWriter) detectType() {
	if resp := &w.borrowed.ctx.Response; w.sniff && w.written > 0 {
		resp.Header.SetContentType(http.DetectContentType(resp.Body()))
	} else if w.sniff {
		resp.Header.SetNoDefaultContentType(true)
	}
}

// startStream makes what has been written the start of a streamed response.
func (w *responseWriter) startStream() {
	w.fixHeader()
	w.detectType()
	resp, length := &w.borrowed.ctx.Response, w.length
	if len(w.trailers) > 0 {
		length = -1
	}
	w.stream = newResponseStream(w, bytes.Clone(resp.Body()))
	resp.SetBodyStream(w.stream, length)
	resp.ImmediateHeaderFlush = true
	w.release(streaming)
}

// release lets the brisk handler return. Only a stream still needs its RequestCtx, until it is closed.
func (w *responseWriter) release(next writerState) {
	w.state = next
	if next != streaming {
		w.borrowed.end()
	}
	close(w.released)
}

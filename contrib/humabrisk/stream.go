package humabrisk

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"runtime/debug"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/brisk/brisk"
)

// brisk sends a response once the handler has returned and middleware has added its fields, but Huma streams from
// inside its handler. So an operation that may stream gets a goroutine, and the route's handler returns at its first flush.
// The others, which are most, are spared that cost.

// Streams is a key for huma.Operation.Metadata. With the value true it gives the operation a body writer that can be
// flushed. Only a huma.StreamResponse whose operation declares a JSON or CBOR response with a schema needs it.
const Streams = "humabrisk.Streams"

// maxUnflushed is how much a streaming operation may write before its response begins without a flush.
const maxUnflushed = 1 << 20

// mayStream reports whether op's body may be a function. Huma does not say, but it describes no content for one.
func mayStream(op *huma.Operation) bool {
	if streams, ok := op.Metadata[Streams].(bool); ok {
		return streams
	}
	if op.DefaultStatus == brisk.StatusNoContent {
		return false
	}
	response := op.Responses[strconv.Itoa(op.DefaultStatus)]
	if response == nil || len(response.Content) == 0 {
		return true
	}
	for contentType, media := range response.Content {
		_, subtype, _ := strings.Cut(contentType, "/")
		format := subtype[strings.LastIndexByte(subtype, '+')+1:]
		if format != "json" && format != "cbor" || media == nil || media.Schema == nil {
			return true
		}
	}
	return false
}

// A stream is the body writer of an operation that has its own goroutine, and belongs to that.
type stream struct {
	call     *call
	released chan error // gets one value when the route's handler may return: nil, or a panic
	deadline time.Time

	// Set when the response begins.
	out    *bufio.Writer
	pipe   net.Conn // the end that out writes to
	body   *streamBody
	params map[string]string
	tls    *tls.ConnectionState
}

func (rt *route) serveStream(ctx *brisk.RequestCtx) {
	s := &stream{released: make(chan error, 1)}
	s.call = &call{route: rt, ctx: ctx, stream: s}
	go s.run()
	if crash := <-s.released; crash != nil {
		panic(crash) // here the server recovers it
	}
}

func (s *stream) run() {
	returned := false
	defer func() {
		var err error
		if !returned {
			err = fmt.Errorf("panic in a Huma operation: %v\n%s", recover(), debug.Stack())
		}
		if !s.begun() {
			s.released <- err
			return
		}
		if err == nil {
			err = s.out.Flush()
		}
		s.end(err)
	}()
	s.call.route.handler(s.call)
	returned = true
}

func (s *stream) begun() bool { return s != nil && s.out != nil }

// begin gives the request back to the server, which may reuse it at any time. The operation goes on with a copy.
func (s *stream) begin() {
	c, ctx := s.call, s.call.ctx
	s.params, s.tls = map[string]string{}, c.TLS()
	for name := range c.route.wildcards {
		s.params[name] = c.Param(name)
	}
	if len(ctx.Request.Header.MultipartFormBoundary()) == 0 { // a form may be too large for memory
		c.BodyReader()
	}
	c.ctx = new(brisk.RequestCtx)
	c.ctx.Init(new(brisk.Request), ctx.RemoteAddr(), nil)
	ctx.Request.Header.CopyTo(&c.ctx.Request.Header)
	ctx.VisitUserValuesAll(func(key, value any) {
		if text, ok := key.(string); ok {
			key = strings.Clone(text)
		}
		c.ctx.SetUserValue(key, value)
	})
	c.ctx.SetContext(ctx.Context())

	s.body = &streamBody{first: ctx.Response.SwapBody(nil)}
	s.body.pipe, s.pipe = net.Pipe()
	s.pipe.SetWriteDeadline(s.deadline)
	s.out = bufio.NewWriter(s.pipe)
	length := -1
	if declared := ctx.Response.Header.ContentLength(); declared > 0 {
		length = declared
	}
	ctx.SetBodyStream(s.body, length)
	ctx.Response.ImmediateHeaderFlush = true
	s.released <- nil
}

// end closes the body. With an error the peer sees that it is incomplete, and the server logs why.
func (s *stream) end(err error) {
	if err != nil {
		s.body.failure.CompareAndSwap(nil, &err)
	}
	s.pipe.Close()
}

func (s *stream) Write(p []byte) (int, error) {
	if !s.begun() {
		if ctx := s.call.ctx; len(ctx.Response.Body())+len(p) <= maxUnflushed {
			return ctx.Write(p)
		}
		s.begin()
	}
	n, err := s.out.Write(p)
	if err != nil {
		s.end(err)
	}
	return n, err
}

// Flush implements http.Flusher. The next Write reports its error.
func (s *stream) Flush() { _ = s.FlushError() }

// FlushError is the Flush that http.ResponseController prefers.
func (s *stream) FlushError() error {
	if !s.begun() {
		s.begin()
	}
	err := s.out.Flush()
	if err != nil {
		s.end(err)
	}
	return err
}

// SetWriteDeadline bounds the wait for a peer that does not read. Huma's events set it before each.
func (s *stream) SetWriteDeadline(deadline time.Time) error {
	if s.deadline = deadline; s.begun() {
		s.pipe.SetWriteDeadline(deadline) // if the pipe is closed, the write says so
	}
	return nil
}

// A streamBody is the server's end of a stream.
type streamBody struct {
	first   []byte // what was written before the response began
	pipe    net.Conn
	failure atomic.Pointer[error]
}

func (b *streamBody) Read(p []byte) (int, error) {
	if len(b.first) > 0 {
		n := copy(p, b.first)
		if b.first = b.first[n:]; len(b.first) == 0 {
			b.first = nil
		}
		return n, nil
	}
	n, err := b.pipe.Read(p)
	if failure := b.failure.Load(); err == io.EOF && failure != nil {
		err = *failure
	}
	return n, err
}

// CloseWithError makes the operation's writes fail. The server calls it at the end, and to interrupt a Read.
func (b *streamBody) CloseWithError(error) error { return b.pipe.Close() }

package adaptor

import (
	"bufio"
	"context"
	"io"
	"net/http"

	"github.com/brisk/brisk"
)

// A responseStream carries a body from a net/http handler to the server, as fast as the peer takes it.
type responseStream struct {
	owner    *responseWriter
	out      *bufio.Writer // the handler's end
	writer   *io.PipeWriter
	reader   *io.PipeReader
	first    []byte      // what was written before the stream began
	trailers http.Header // set before the pipe ends
}

func newResponseStream(owner *responseWriter, first []byte) *responseStream {
	s := &responseStream{owner: owner, first: first}
	s.reader, s.writer = io.Pipe()
	s.out = bufio.NewWriter(s.writer)
	// The server neither reads nor closes the response of a request that has timed out.
	context.AfterFunc(owner.context, func() {
		if cause := context.Cause(owner.context); cause == context.DeadlineExceeded {
			s.reader.CloseWithError(cause)
		}
	})
	return s
}

func (s *responseStream) end(trailers http.Header) {
	s.trailers = trailers
	s.writer.CloseWithError(s.out.Flush())
}

// fail ends the stream with err, and reports whether the server is still there to get it.
func (s *responseStream) fail(err error) bool {
	s.writer.CloseWithError(err)
	return s.owner.borrowed.use(func(*brisk.RequestCtx) error { return nil }) == nil
}

func (s *responseStream) Read(p []byte) (int, error) {
	if len(s.first) > 0 {
		n := copy(p, s.first)
		s.first = s.first[n:]
		if len(s.first) == 0 {
			s.first = nil
		}
		return n, nil
	}
	n, err := s.reader.Read(p)
	if err == io.EOF && s.trailers != nil {
		_ = s.owner.borrowed.use(func(ctx *brisk.RequestCtx) error { // later, nobody waits for them
			setTrailers(&ctx.Response.Header, s.trailers)
			return nil
		})
	}
	return n, err
}

// CloseWithError makes the handler's writes fail with err, and cancels its context.
// There is no Close, since the server would call that first, and the handler would not learn the cause.
func (s *responseStream) CloseWithError(err error) error {
	s.owner.borrowed.end()
	s.owner.cancel()
	return s.reader.CloseWithError(err)
}

// Package sse sends server-sent events, which a browser reads with EventSource.
// [Serve] runs a function for each stream, and [Open] returns a stream that any goroutine may send to.
//
// It imports brisk and what lies below it.
package sse

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/live"
	"github.com/brisk/brisk/internal/mem"
)

const (
	// defaultHeartbeat is well within the minute after which proxies commonly drop a silent response.
	defaultHeartbeat = 15 * time.Second
	// maxEarly is how much may be sent before the response has begun. It waits in memory.
	maxEarly = 4 << 20
	// framing is enough for the field names of most events.
	framing = 64
)

var (
	errEnded = errors.New("brisk: the event stream has ended")
	errEarly = errors.New("brisk: an event stream holds at most 4 MB until its handler returns")

	comment = []byte(":\n\n")
)

// A Stream is the sending end of one response. Its methods may be called from any goroutine.
type Stream struct {
	member      //nolint:unused // live.OutboxOf reaches it
	ending      live.Ending
	lastEventID string
	parked      atomic.Pointer[parkedStream] // set if the response goes on without a goroutine
	failed      atomic.Bool                  // the stream was cut, and the peer must not take it for complete

	mu        sync.Mutex // held during each write; guards what follows
	out       sink       // nil before the response begins, and after its end
	early     int        // how much Send has queued before that
	interval  time.Duration
	heartbeat *time.Timer // unless the stream is parked
}

// A sink is the body of the response.
type sink interface {
	// send passes p on at once.
	send(p []byte) error
	// finish ends the body, as an incomplete one if err is not nil.
	finish(err error)
}

// newStream sets the response's header. It reports false for a HEAD request, whose stream has ended.
func newStream(ctx *brisk.RequestCtx) (s *Stream, hasBody bool) {
	ctx.SetContentType("text/event-stream")
	// Whatever compresses or buffers a response holds its events back.
	ctx.Response.Header.Set(brisk.HeaderCacheControl, "no-cache, no-transform")
	ctx.Response.Header.Set("X-Accel-Buffering", "no")
	s = &Stream{lastEventID: string(ctx.Request.Header.Peek("Last-Event-ID")), interval: defaultHeartbeat}
	s.outbox().Owner, s.outbox().Budget = (*subscriber)(s), exchange.Of(ctx).Budget()
	s.outbox().Hold()
	if ctx.IsHead() {
		ctx.Response.Header.SetContentLength(-1)
		s.abort(errEnded)
	}
	return s, !ctx.IsHead()
}

// Serve makes the response an event stream, which lasts until produce returns.
//
// produce runs on a goroutine of its own and must not use ctx: copy what it needs first. It must return
// when the stream's Context is done or Send fails. For a HEAD request it is not called.
//
// The header is sent as soon as the handler returns. It has "Cache-Control: no-cache, no-transform" and
// "X-Accel-Buffering: no", so that CompressHandler and proxies hold nothing back.
func Serve(ctx *brisk.RequestCtx, produce func(*Stream)) {
	s, hasBody := newStream(ctx)
	if !hasBody {
		return
	}
	s.ending.Inherit(ctx.Context())
	ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
		s.start(bufferedSink{w})
		defer s.conclude()
		defer s.stop(errEnded)
		produce(s)
	})
}

// A bufferedSink belongs to Serve, whose response ends when its function returns.
type bufferedSink struct{ w *bufio.Writer }

func (b bufferedSink) send(p []byte) error {
	b.w.Write(p)
	return b.w.Flush()
}

func (bufferedSink) finish(error) {}

// Context is done when the peer has left, the server shuts down or the stream has ended.
// At a shutdown, the function of [Serve] still has time to send a last event.
func (s *Stream) Context() context.Context { return s.ending.Context() }

// LastEventID returns the ID of the last event that a reconnecting peer says it got, or "".
func (s *Stream) LastEventID() string { return s.lastEventID }

// Send passes e on at once. It waits while the peer is far behind, until the server's write timeout.
// An event with a bad Name or ID gives an error and leaves the stream as it was, and so does one
// for which there is no room before the handler of [Open] has returned. Any other error is final.
func (s *Stream) Send(e Event) error {
	if err := e.check(); err != nil {
		return err
	}
	text := e.appendTo(mem.Get(len(e.Name) + len(e.ID) + len(e.Data) + framing))
	defer mem.Put(text)

	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ending.Err(); err != nil {
		return err
	}
	if s.out == nil {
		return s.sendEarly(text)
	}
	if err := s.outbox().Drain(); err != nil {
		return err
	}
	return s.outbox().WriteAll(text)
}

// sendEarly keeps text until the response begins. It needs s.mu.
func (s *Stream) sendEarly(text []byte) error {
	if s.early+len(text) > maxEarly {
		return errEarly
	}
	s.early += len(text) + framing
	m := new(live.Message)
	m.Encode(live.EventText, func() []byte { return bytes.Clone(text) })
	s.outbox().Push(m, 0, math.MaxInt, nil) // an outbox that is held joins no batch
	return nil
}

// SetHeartbeat sets how long the stream may be silent before it sends a comment, which keeps proxies
// from dropping it and shows up a peer that has vanished. It starts at 15 seconds. Zero or less means never.
func (s *Stream) SetHeartbeat(interval time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interval = interval
	s.schedule()
}

// Close ends the stream, and returns nil without waiting. What has been sent or published to it still goes out.
// The response of [Serve] lasts until its function returns.
func (s *Stream) Close() error {
	s.close(errEnded)
	return nil
}

// start begins the body with what has been sent so far.
func (s *Stream) start(out sink) {
	s.mu.Lock()
	s.out = out
	s.schedule()
	s.mu.Unlock()
	s.outbox().Resume()
	if s.ending.Err() != nil {
		go s.conclude()
	}
}

// schedule sets the time of the next heartbeat. It needs s.mu.
func (s *Stream) schedule() {
	switch parked := s.parked.Load(); {
	case parked != nil:
		parked.socket.Engine.WakeAfter(s.interval)
	case s.interval <= 0 || s.out == nil:
		if s.heartbeat != nil {
			s.heartbeat.Stop()
		}
	case s.heartbeat == nil:
		s.heartbeat = time.AfterFunc(s.interval, s.beat)
	default:
		s.heartbeat.Reset(s.interval)
	}
}

func (s *Stream) beat() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.out != nil && s.interval > 0 {
		_ = s.write(comment) // a failure ends the context
	} else {
		s.schedule()
	}
}

// write needs s.mu, and s.out.
func (s *Stream) write(text []byte) error {
	if s.failed.Load() {
		return s.ending.Err()
	}
	if err := s.out.send(text); err != nil {
		s.abort(err)
		return err
	}
	s.schedule()
	return nil
}

// stop refuses further events, and reports whether it is the first to.
func (s *Stream) stop(cause error) bool {
	first := s.ending.End(cause)
	s.outbox().Close()
	return first
}

// close ends the response after what is queued.
func (s *Stream) close(cause error) {
	if s.stop(cause) {
		go s.conclude()
	}
}

// abort ends the response without what is queued.
func (s *Stream) abort(cause error) {
	first := s.stop(cause)
	s.failed.Store(true)
	s.outbox().Discard()
	if parked := s.parked.Load(); parked != nil {
		parked.socket.Engine.Close()
	}
	if first {
		go s.conclude()
	}
}

// conclude waits for a write in progress, and ends a response that has begun. The stream must have stopped.
func (s *Stream) conclude() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.out == nil {
		return
	}
	err := s.outbox().Drain()
	if s.failed.Load() {
		err = s.ending.Err()
	}
	s.out.finish(err)
	s.out, s.interval = nil, 0
	s.schedule()
}

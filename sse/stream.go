// Package sse sends server-sent events, which a browser reads with EventSource.
//
// It imports brisk and what lies below it.
package sse

import (
	"bufio"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
)

// defaultHeartbeat is well within the minute after which proxies commonly drop a silent response.
const defaultHeartbeat = 15 * time.Second

var errEnded = errors.New("brisk: the event stream has ended")

// A Stream is the sending end of one response. Its methods may be called from any goroutine.
type Stream struct {
	context     context.Context
	cancel      context.CancelCauseFunc
	lastEventID string

	mu        sync.Mutex
	w         *bufio.Writer // nil once the stream has ended
	interval  time.Duration
	heartbeat *time.Timer
}

// Serve makes the response an event stream, which lasts until produce returns.
//
// produce runs on a goroutine of its own and must not use ctx: copy what it needs first. It must return
// when the stream's Context is done or Send fails. For a HEAD request it is not called.
func Serve(ctx *brisk.RequestCtx, produce func(*Stream)) {
	ctx.SetContentType("text/event-stream")
	// Whatever compresses or buffers a response holds its events back.
	ctx.Response.Header.Set(brisk.HeaderCacheControl, "no-cache, no-transform")
	ctx.Response.Header.Set("X-Accel-Buffering", "no")
	if ctx.IsHead() {
		ctx.Response.Header.SetContentLength(-1)
		return
	}
	s := &Stream{lastEventID: string(ctx.Request.Header.Peek("Last-Event-ID"))}
	s.context, s.cancel = context.WithCancelCause(ctx.Context())
	ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
		s.w = w
		s.SetHeartbeat(defaultHeartbeat)
		defer s.end()
		produce(s)
	})
}

// Context is done when the peer has left, the server shuts down or the stream has ended.
// At a shutdown there is still time to send a last event.
func (s *Stream) Context() context.Context { return s.context }

// LastEventID returns the ID of the last event that a reconnecting peer says it got, or "".
func (s *Stream) LastEventID() string { return s.lastEventID }

// Send passes e on at once. It waits while the peer is far behind, until the server's write timeout.
// An event with a bad Name or ID gives an error and leaves the stream as it was. Any other error is final.
func (s *Stream) Send(e Event) error {
	if err := e.check(); err != nil {
		return err
	}
	const framing = 64
	text := e.appendTo(mem.Get(len(e.Name) + len(e.ID) + len(e.Data) + framing))
	defer mem.Put(text)
	return s.write(text)
}

// SetHeartbeat sets how long the stream may be silent before it sends a comment, which keeps proxies
// from dropping it and shows up a peer that has vanished. It starts at 15 seconds. Zero or less means never.
func (s *Stream) SetHeartbeat(interval time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interval = interval
	s.schedule()
}

// schedule needs s.mu.
func (s *Stream) schedule() {
	switch {
	case s.interval > 0 && s.heartbeat == nil:
		s.heartbeat = time.AfterFunc(s.interval, s.beat)
	case s.interval > 0:
		s.heartbeat.Reset(s.interval)
	case s.heartbeat != nil:
		s.heartbeat.Stop()
	}
}

func (s *Stream) beat() { _ = s.write([]byte(":\n\n")) } // a failure ends the context

func (s *Stream) write(text []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.w == nil {
		return errEnded
	}
	s.w.Write(text)
	if err := s.w.Flush(); err != nil {
		s.cancel(err)
		return err
	}
	s.schedule()
	return nil
}

// end waits for a write in progress, and lets no other begin.
func (s *Stream) end() {
	s.cancel(errEnded)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.w, s.interval = nil, 0
	s.schedule()
}

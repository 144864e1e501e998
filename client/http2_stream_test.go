package client

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	xhttp2 "golang.org/x/net/http2"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/message"
)

const defaultWindow = 1<<16 - 1

func TestHTTP2TimeoutsEndOnlyTheirStream(t *testing.T) {
	onStage(t, func(s *stage) {
		s.ReadTimeout, s.WriteTimeout = 3*time.Second, 2*time.Second
		start := time.Now()
		unanswered, p := s.call("GET"), s.accept()
		unwanted := s.post(strings.Repeat("x", 1<<20))
		req := s.request("GET", "/")
		req.SetTimeout(time.Second)
		for i, o := range []*outcome{s.start(req), unwanted, unanswered} {
			wantErr(s.T, <-o.err, ErrTimeout)
			want(s.T, "time", time.Since(start), time.Duration(i+1)*time.Second)
			p.wantReset(uint32(5-2*i), xhttp2.ErrCodeCancel)
		}

		p.header(1, false, ":status", "500", "x-late", "into the table")
		p.WriteData(1, true, []byte("late"))
		o := s.call("GET")
		p.header(p.request(), true, ":status", "200", "x-late", "into the table")
		s.wantAnswer(o, "")
		want(s.T, "field", string(o.resp.Header.Peek("X-Late")), "into the table")
		want(s.T, "the abandoned response", unanswered.resp.StatusCode()+len(unanswered.resp.Body()), 200)
	})
}

func TestUnreadBodyHoldsBackOnlyItsOwnStream(t *testing.T) {
	onStage(t, func(s *stage) {
		s.StreamResponseBody = true
		slow, p := s.call("GET"), s.accept()
		fill := func(n int) {
			for range n >> 14 {
				p.WriteData(1, false, make([]byte, 1<<14))
			}
		}
		p.header(p.request(), false, ":status", "200")
		wantErr(s.T, <-slow.err, nil)
		fill(streamWindow)
		_, granted := p.untilQuiet()
		want(s.T, "granted", granted, 0)

		other := s.call("GET")
		p.answer(p.request(), "other")
		s.wantAnswer(other, "other")

		_, _ = io.ReadFull(slow.resp.BodyStream(), make([]byte, streamWindow/2))
		_, granted = p.untilQuiet()
		want(s.T, "granted", granted, streamWindow/2)
		fill(granted + 1<<14)
		p.wantReset(1, xhttp2.ErrCodeFlowControl)
		n, err := io.Copy(io.Discard, slow.resp.BodyStream())
		want(s.T, "bytes", n, streamWindow)
		wantErrText(s.T, err, "FLOW_CONTROL_ERROR")
	})
}

// countingBody never ends, and counts what is read of it.
type countingBody struct{ read int }

func (e *countingBody) Read(p []byte) (int, error) {
	e.read += len(p)
	return len(p), nil
}

func TestUploadsFollowTheWindowsAndTakeTurns(t *testing.T) {
	onStage(t, func(s *stage) {
		req, source := s.request("POST", "/"), new(countingBody)
		req.SetBodyStream(source, -1)
		first, p := s.start(req), s.accept(xhttp2.Setting{ID: xhttp2.SettingInitialWindowSize, Val: 1 << 30})
		second := s.post(strings.Repeat("x", 1<<20))
		data, _ := p.untilQuiet()
		want(s.T, "sent", data, defaultWindow)
		want(s.T, "read", source.read, 64<<10)

		p.WriteWindowUpdate(0, 1<<14+1)
		want(s.T, "turns", next[*xhttp2.DataFrame](p).StreamID+next[*xhttp2.DataFrame](p).StreamID, 1+3)

		start := time.Now()
		p.header(1, true, ":status", "413")
		s.wantAnswer(first, "")
		p.wantReset(1, xhttp2.ErrCodeCancel)
		p.answer(3, "enough")
		p.WriteRSTStream(3, xhttp2.ErrCodeNo)
		s.wantAnswer(second, "enough")
		want(s.T, "time", time.Since(start), 0)

		third := s.post(strings.Repeat("x", 1<<20))
		p.answer(p.request(), "go on")
		s.wantAnswer(third, "go on")
		want(s.T, "time", time.Since(start), acceptedGrace)
	})
}

func TestHTTP2BodyWaitsForContinue(t *testing.T) {
	onStage(t, func(s *stage) {
		expecting := func() *outcome {
			req := s.request("POST", "/")
			req.Header.Set("Expect", "100-continue")
			req.SetBodyStream(iotest.OneByteReader(strings.NewReader("x")), -1)
			return s.start(req)
		}
		start := time.Now()
		o, p := expecting(), s.accept()
		p.header(p.request(), true, ":status", "417")
		s.wantAnswer(o, "")
		data, _ := p.untilQuiet()
		want(s.T, "sent", data, 0)

		for _, wait := range []time.Duration{0, continueTimeout} {
			o = expecting()
			id := p.request()
			if wait == 0 {
				p.header(id, false, ":status", "100")
			}
			p.answer(id, string(next[*xhttp2.DataFrame](p).Data()))
			s.wantAnswer(o, "x")
			want(s.T, "time", time.Since(start), wait)
		}
	})
}

func TestFailingBodyStreamResetsItsStream(t *testing.T) {
	onStage(t, func(s *stage) {
		req, failure := s.request("POST", "/"), errors.New("disk on fire")
		req.SetBodyStream(iotest.ErrReader(failure), -1)
		wantErr(s.T, <-s.start(req).err, failure)
		p := s.accept()
		p.wantReset(1, xhttp2.ErrCodeCancel)

		req.SetBodyStream(strings.NewReader("short"), 10)
		want(s.T, "short", errors.Is(<-s.start(req).err, io.ErrUnexpectedEOF), true)
		p.wantReset(3, xhttp2.ErrCodeCancel)
	})
}

func TestPanickingHookLeavesNoStreamBehind(t *testing.T) {
	onStage(t, func(s *stage) {
		for _, trace := range []*Trace{{GotConn: func(net.Conn, bool) { panic("hook") }}, {FirstByte: func(time.Duration) { panic("hook") }}} {
			recovered := make(chan any)
			go func() {
				defer func() { recovered <- recover() }()
				_ = s.DoContext(WithTrace(s.Context(), trace), s.request("GET", "/"), nil)
			}()
			if p := s.accept(); trace.FirstByte != nil {
				p.header(p.request(), false, ":status", "200")
			}
			want(s.T, "panic", <-recovered, any("hook"))
			want(s.T, "idle", s.IdleConnsCount(), 1)
			s.CloseIdleConnections()
		}
	})
}

func TestBadHTTP2ResponseCostsOnlyItsStream(t *testing.T) {
	for fault, script := range map[string]func(p *framePeer){
		errs.BodyTooLarge.Error(): func(p *framePeer) { p.answer(1, "eleven long") },
		"body size":               func(p *framePeer) { p.header(1, false, ":status", "200", "content-length", "11") },
		"differs from its content-length": func(p *framePeer) {
			p.header(1, false, ":status", "200", "content-length", "5")
			p.WriteData(1, true, []byte("four"))
		},
		"invalid character":                   func(p *framePeer) { p.header(1, true, ":status", "200", "a", "b\r\nc: d") },
		"pseudo-header":                       func(p *framePeer) { p.header(1, true, "a", "b") },
		"data before the header":              func(p *framePeer) { p.WriteData(1, true, []byte("a")) },
		"limit of 1000 bytes":                 func(p *framePeer) { p.header(1, true, ":status", "200", "a", strings.Repeat("b", 2000)) },
		errs.Text(msgstate.ErrTooManyInterim): func(p *framePeer) { repeat(msgstate.MaxInterim+1, func() { p.header(1, false, ":status", "103") }) },
	} {
		onStage(t, func(s *stage) {
			s.MaxResponseBodySize, s.ReadBufferSize = 10, 1000
			bad, p := s.call("GET"), s.accept()
			good := s.call("GET")
			script(p)
			wantErrText(s.T, <-bad.err, fault)
			p.answer(3, "ten, long.")
			s.wantAnswer(good, "ten, long.")
		})
	}
}

func repeat(n int, f func()) {
	for range n {
		f()
	}
}

func TestMisbehavingServerLosesItsConnection(t *testing.T) {
	for fault, script := range map[string]func(p *framePeer){
		"PUSH_PROMISE":     func(p *framePeer) { p.WritePushPromise(xhttp2.PushPromiseParam{StreamID: 1, PromiseID: 2}) },
		"never opened":     func(p *framePeer) { p.answer(7, "unasked") },
		"carry no message": func(p *framePeer) { repeat(111_000, func() { p.WritePing(false, [8]byte{}) }) },
		"too many frames":  func(p *framePeer) { repeat(11_100, func() { p.WriteSettings() }) },
		"HPACK": func(p *framePeer) {
			p.WriteHeaders(xhttp2.HeadersFrameParam{StreamID: 1, BlockFragment: []byte{0xff, 0x7f}, EndHeaders: true})
		},
		"far above the size limit": func(p *framePeer) {
			p.WriteHeaders(xhttp2.HeadersFrameParam{StreamID: 1, BlockFragment: []byte{0x88}})
			repeat(100, func() { p.WriteContinuation(1, false, make([]byte, 1<<14)) })
		},
		errStalled.Error(): func(p *framePeer) {
			p.WriteSettings(xhttp2.Setting{ID: xhttp2.SettingInitialWindowSize, Val: 1 << 30})
			p.WriteWindowUpdate(0, 1<<30)
			repeat(40, func() {
				time.Sleep(time.Second)
				p.WriteWindowUpdate(0, 1)
			})
		},
	} {
		onStage(t, func(s *stage) {
			req := s.request("POST", "/")
			req.SetBodyStream(new(countingBody), -1)
			o := s.start(req)
			script(s.accept())
			wantErrText(s.T, <-o.err, fault)
			time.Sleep(closingWriteTimeout)
			want(s.T, "connections", s.ConnsCount(), 0)
		})
	}
}

func TestHTTP2ResponsesWithoutBodies(t *testing.T) {
	onStage(t, func(s *stage) {
		s.MaxResponseBodySize, s.StreamResponseBody = 10, true
		o, p := s.call("HEAD"), s.accept()
		p.header(p.request(), false, ":status", "200", "content-length", "1000")
		p.WriteData(1, true, nil)
		s.wantAnswer(o, "")
		want(s.T, "length", o.resp.Header.ContentLength(), 1000)

		skipping := &message.Response{SkipBody: true}
		go func() { p.header(p.request(), false, ":status", "202") }()
		wantErr(s.T, s.Do(s.request("GET", "/"), skipping), nil)
		want(s.T, "status", skipping.StatusCode(), 202)
		p.wantReset(3, xhttp2.ErrCodeCancel)

		o = s.call("POST")
		p.header(p.request(), true, ":status", "200", "grpc-status", "5", "x-padded", " a ")
		s.wantAnswer(o, "")
		want(s.T, "fields", string(o.resp.Header.Peek("Grpc-Status"))+string(o.resp.Header.Peek("X-Padded")), "5a")
	})
}

type relayContext struct{ context.Context }

var _ msgstate.Relay = relayContext{}

func (relayContext) Watch(msgstate.Aborter) func() bool { return func() bool { return true } }
func (relayContext) AwaitTurn()                         {}

type trailingPipe struct {
	*io.PipeReader
	trailers fields.Header
}

func (p *trailingPipe) Trailers() *fields.Header { return &p.trailers }

func TestProxyGetsNoStreamForAHeaderAloneAndSendsLateTrailers(t *testing.T) {
	onStage(t, func(s *stage) {
		var p *framePeer
		relay := func(end bool) (*trailingPipe, *io.PipeWriter, *message.Response) {
			in, out := io.Pipe()
			req, resp, source := s.request("POST", "/"), &message.Response{StreamBody: true}, &trailingPipe{PipeReader: in}
			req.SetBodyStream(source, -1)
			go func() {
				if p == nil {
					p = s.accept()
				}
				p.header(p.request(), end, ":status", "200")
			}()
			wantErr(s.T, s.DoContext(relayContext{s.Context()}, req, resp), nil)
			synctest.Wait()
			return source, out, resp
		}
		_, unfinished, resp := relay(true)
		unfinished.Close() // a proxy ends its own stream
		want(s.T, "streamed", resp.IsBodyStream(), false)

		source, out, resp := relay(false)
		defer resp.CloseBodyStream()
		source.trailers.Trailers.Append(fields.Other, []byte("X-Late"), []byte("1"))
		out.Close()
		want(s.T, "trailer", next[*xhttp2.MetaHeadersFrame](p).Fields[0].Name, "x-late")
	})
}

// FuzzHTTP2Responses wants every call to end, and nothing to be left running, whatever a server sends.
func FuzzHTTP2Responses(f *testing.F) {
	f.Add([]byte("\x00\x00\x01\x01\x04\x00\x00\x00\x01\x88\x00\x00\x02\x00\x01\x00\x00\x00\x01hi"), true)
	f.Add([]byte("\x00\x00\x01\x01\x05\x00\x00\x00\x03\x88\x00\x00\x04\x03\x00\x00\x00\x00\x03\x00\x00\x00\x00"), false)
	f.Add([]byte("\x00\x00\x08\x07\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00"), false)
	f.Fuzz(func(t *testing.T, frames []byte, streamed bool) {
		onStage(t, func(s *stage) {
			s.StreamResponseBody = streamed
			get, p := s.call("GET"), s.accept()
			post := s.post(strings.Repeat("x", 70_000))
			p.conn.Write(frames)
			for _, o := range []*outcome{get, post} {
				if <-o.err == nil {
					o.resp.Body()
				}
			}
			time.Sleep(time.Minute)
			want(s.T, "connections", s.ConnsCount(), 0)
		})
	})
}

package client

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	xhttp2 "golang.org/x/net/http2"

	"github.com/brisk/brisk/message"
)

func wantErrText(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("the error is %v, want one with %q", err, text)
	}
}

func TestRefusedStreamIsSentAgainWhateverItsMethod(t *testing.T) {
	onStage(t, func(s *stage) {
		s.MaxIdemponentCallAttempts = 1
		o, p := s.post("order"), s.accept()
		p.WriteRSTStream(p.request(), xhttp2.ErrCodeRefusedStream)
		id := p.request()
		p.answer(id, string(next[*xhttp2.DataFrame](p).Data()))
		s.wantAnswer(o, "order")

		s.MaxIdemponentCallAttempts = 0
		o = s.call("GET")
		for range maxRefusals {
			p.WriteRSTStream(p.request(), xhttp2.ErrCodeRefusedStream)
		}
		wantErrText(s.T, <-o.err, "REFUSED_STREAM")

		req := s.request("POST", "/")
		req.SetBodyStream(strings.NewReader(strings.Repeat("a", maxReplay+1)), maxReplay+1)
		o = s.start(req)
		p.WriteRSTStream(p.request(), xhttp2.ErrCodeRefusedStream)
		wantErrText(s.T, <-o.err, "cannot be sent again")
	})
}

func TestCallsPastAGoAwayMoveAndTheOthersFinish(t *testing.T) {
	onStage(t, func(s *stage) {
		s.MaxConns = 1
		served, old := s.post("a"), s.accept()
		moved := s.post("b")
		old.WriteGoAway(old.request(), xhttp2.ErrCodeNo, nil)
		fresh := s.accept()
		fresh.answer(fresh.request(), "moved")
		s.wantAnswer(moved, "moved")
		old.answer(1, "served")
		s.wantAnswer(served, "served")
		next[*xhttp2.GoAwayFrame](old)
		synctest.Wait()
		want(s.T, "stats", s.PoolStats(), PoolStats{Open: 1, Idle: 1, Dials: 2, Reuses: 1})
	})
}

func TestBrokenHTTP2ConnectionFollowsTheRetryRules(t *testing.T) {
	onStage(t, func(s *stage) {
		get, p := s.call("GET"), s.accept()
		post, begun := s.post("a"), s.post("b")
		p.header(5, false, ":status", "200")
		synctest.Wait()
		p.conn.Close()
		wantErr(s.T, <-post.err, ErrConnectionClosed)
		wantErr(s.T, <-begun.err, io.ErrUnexpectedEOF)
		p = s.accept()
		p.answer(p.request(), "again")
		s.wantAnswer(get, "again")

		var told error
		s.RetryIfErr = func(_ *message.Request, _ int, err error) (bool, bool) { told = err; return false, true }
		post = s.post("c")
		p.WriteRSTStream(p.request(), xhttp2.ErrCodeInternal)
		p.answer(p.request(), "by the hook")
		s.wantAnswer(post, "by the hook")
		wantErrText(s.T, told, "INTERNAL_ERROR")

		s.RetryIfErr = nil
		post = s.post("d")
		p.WriteGoAway(p.request(), xhttp2.ErrCodeEnhanceYourCalm, nil)
		p.conn.Close()
		wantErrText(s.T, <-post.err, "ENHANCE_YOUR_CALM")
	})
}

func TestServerMayDemandHTTP1(t *testing.T) {
	onStage(t, func(s *stage) {
		o, p := s.post("a"), s.accept()
		p.WriteRSTStream(p.request(), xhttp2.ErrCodeHTTP11Required)
		plain := <-s.dialed
		_, _ = plain.Read(make([]byte, 1000))
		io.WriteString(plain, ok("plain"))
		s.wantAnswer(o, "plain")
	})
}

func TestCallsWaitForAStreamInOrder(t *testing.T) {
	onStage(t, func(s *stage) {
		s.MaxConns = 1
		first, p := s.call("GET"), s.accept(streamLimit(1))
		wantErr(s.T, <-s.call("GET").err, ErrNoFreeConns)

		s.MaxConnWaitTimeout = time.Second
		wantErr(s.T, <-s.call("GET").err, ErrNoFreeConns)
		wantErr(s.T, s.DoTimeout(s.request("GET", "/"), nil, time.Millisecond), ErrTimeout)
		ctx, cancel := context.WithCancel(s.Context())
		time.AfterFunc(time.Millisecond, cancel)
		wantErr(s.T, s.DoContext(ctx, s.request("GET", "/"), nil), context.Canceled)

		second, third := s.call("GET"), s.call("GET")
		want(s.T, "stats", s.PoolStats(), PoolStats{Open: 1, Waiting: 2, Dials: 1, Waits: 5})
		p.answer(p.request(), "1")
		id := p.request()
		p.WriteSettings(streamLimit(2))
		p.answer(p.request(), "3")
		p.answer(id, "2")
		s.wantAnswer(first, "1")
		s.wantAnswer(second, "2")
		s.wantAnswer(third, "3")

		p.WriteSettings(streamLimit(0))
		synctest.Wait()
		s.SetMaxConns(10)
		wantErr(s.T, <-s.call("GET").err, ErrNoFreeConns)
		want(s.T, "dials", s.PoolStats().Dials, 1)
	})
}

func TestCallsShareOneDialAndItsFailureButNotItsTimeout(t *testing.T) {
	onStage(t, func(s *stage) {
		dial, refusal := s.Dial, errors.New("refused")
		s.Dial = func(string) (net.Conn, error) { time.Sleep(time.Second); return nil, refusal }
		for _, o := range []*outcome{s.call("GET"), s.call("GET"), s.call("GET")} {
			want(s.T, "refused", errors.Is(<-o.err, refusal), true)
		}
		want(s.T, "stats", s.PoolStats(), PoolStats{DialErrors: 1})

		s.Dial = func(addr string) (net.Conn, error) { time.Sleep(time.Second); return dial(addr) }
		hasty := s.request("GET", "/")
		hasty.SetTimeout(time.Millisecond)
		first, second := s.start(hasty), s.call("GET")
		wantErr(s.T, <-first.err, ErrTimeout)
		<-s.dialed // nobody waits for this one
		p := s.accept()
		p.answer(p.request(), "patient")
		s.wantAnswer(second, "patient")
	})
}

func TestHTTP2ConnectionsEndByIdlenessAgeOrRequest(t *testing.T) {
	onStage(t, func(s *stage) {
		o, p := s.call("GET"), s.accept()
		p.answer(p.request(), "")
		s.wantAnswer(o, "")
		start := time.Now()
		next[*xhttp2.GoAwayFrame](p)
		want(s.T, "idle time", time.Since(start), DefaultMaxIdleConnDuration)

		req := s.request("GET", "/")
		req.SetConnectionClose()
		o, p = s.start(req), s.accept()
		p.answer(p.request(), "")
		s.wantAnswer(o, "")
		synctest.Wait()
		want(s.T, "connections", s.ConnsCount(), 0)

		s.MaxConnDuration = time.Second
		for i, open := range []int{1, 0} {
			if o = s.call("GET"); i == 0 {
				p = s.accept()
			}
			p.answer(p.request(), "")
			s.wantAnswer(o, "")
			time.Sleep(time.Second)
			want(s.T, "connections", s.ConnsCount(), open)
		}
	})
}

func TestPingFindsADeadConnection(t *testing.T) {
	onStage(t, func(s *stage) {
		s.PingTimeout = time.Second
		start := time.Now()
		get, dead := s.call("GET"), s.accept()
		post := s.post("a")
		next[*xhttp2.PingFrame](dead)
		wantErrText(s.T, <-post.err, errSilent.Error())
		want(s.T, "time", time.Since(start), 2*time.Second)
		p := s.accept()
		p.answer(p.request(), "elsewhere")
		s.wantAnswer(get, "elsewhere")
	})
}

func TestPingFindsADeadConnectionThatOnlyHastyCallsUse(t *testing.T) {
	onStage(t, func(s *stage) {
		o, p := s.call("GET"), s.accept()
		p.answer(p.request(), "")
		s.wantAnswer(o, "")
		for range 8 {
			_ = s.DoTimeout(s.request("GET", "/"), nil, 3*time.Second)
		}
		want(s.T, "dials", s.PoolStats().Dials, 2)
	})
}

func TestQuietServerIsSeldomPinged(t *testing.T) {
	onStage(t, func(s *stage) {
		o, p := s.call("GET"), s.accept()
		for _, gap := range []time.Duration{defaultPingTimeout, slowPing, slowPing} {
			start := time.Now()
			p.WritePing(true, next[*xhttp2.PingFrame](p).Data)
			want(s.T, "gap", time.Since(start), gap)
		}
		p.answer(1, "at last")
		s.wantAnswer(o, "at last")
	})
}

func TestH2CSaysWhenTheServerSpeaksSomethingElse(t *testing.T) {
	onStage(t, func(s *stage) {
		first, second := s.call("GET"), s.call("GET")
		io.WriteString(<-s.dialed, "HTTP/1.1 400 Bad Request\r\n\r\n")
		wantErrText(s.T, <-first.err, "does not speak HTTP/2")
		wantErrText(s.T, <-second.err, "does not speak HTTP/2")
		wantErrText(s.T, <-s.post("to a server that never greets").err, errSilent.Error())
	})
}

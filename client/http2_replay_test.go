package client

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	xhttp2 "golang.org/x/net/http2"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/message"
)

// content returns the DATA that comes until a stream ends.
func (p *framePeer) content() (text string) {
	for {
		f := next[*xhttp2.DataFrame](p)
		if text += string(f.Data()); f.StreamEnded() {
			return text
		}
	}
}

func (s *stage) streamed(body io.Reader, size int) *message.Request {
	req := s.request("POST", "/")
	req.SetBodyStream(body, size)
	return req
}

func TestRefusedBodyStreamIsReplayed(t *testing.T) {
	body := strings.Repeat("0123456789abcdef", maxReplay/16)
	for _, size := range []int{len(body), -1} {
		onStage(t, func(s *stage) {
			o, p := s.start(s.streamed(strings.NewReader(body), size)), s.accept()
			id := p.request()
			p.untilQuiet() // all but the last byte fits the window
			p.WriteGoAway(id-1, xhttp2.ErrCodeNo, nil)
			p = s.accept(xhttp2.Setting{ID: xhttp2.SettingInitialWindowSize, Val: 1 << 20})
			p.WriteWindowUpdate(0, 1<<20)
			id = p.request()
			want(s.T, "second sending", p.content() == body, true)
			p.WriteRSTStream(id, xhttp2.ErrCodeRefusedStream)
			id = p.request()
			want(s.T, "third sending", p.content() == body, true)
			p.answer(id, "done")
			s.wantAnswer(o, "done")
		})
	}
}

func TestStreamThatIsRefusedDuringAReadGoesOn(t *testing.T) {
	broken := errors.New("broken source")
	for _, end := range []error{nil, broken} {
		onStage(t, func(s *stage) {
			source, feed := io.Pipe()
			o, p := s.start(s.streamed(source, -1)), s.accept()
			io.WriteString(feed, "first ")
			id := p.request()
			next[*xhttp2.DataFrame](p)
			p.WriteRSTStream(id, xhttp2.ErrCodeRefusedStream)
			id = p.request()
			io.WriteString(feed, "second")
			if feed.CloseWithError(end); end != nil {
				wantErr(s.T, <-o.err, broken)
				p.wantReset(id, xhttp2.ErrCodeCancel)
				return
			}
			p.answer(id, p.content())
			s.wantAnswer(o, "first second")
		})
	}
}

func TestRefusedStreamIsReplayedOverHTTP1(t *testing.T) {
	onStage(t, func(s *stage) {
		o, p := s.start(s.streamed(strings.NewReader("order"), 5)), s.accept()
		p.WriteRSTStream(p.request(), xhttp2.ErrCodeHTTP11Required)
		plain := <-s.dialed
		synctest.Wait()
		var got []byte
		for buf := make([]byte, 1000); !strings.HasSuffix(string(got), "\r\n\r\norder"); {
			n, _ := plain.Read(buf)
			got = append(got, buf[:n]...)
		}
		io.WriteString(plain, ok("plain"))
		s.wantAnswer(o, "plain")
	})
}

func TestReplayThatFindsNoConnectionClosesItsStream(t *testing.T) {
	onStage(t, func(s *stage) {
		source, feed := io.Pipe()
		o, p := s.start(s.streamed(source, -1)), s.accept()
		s.Dial = func(string) (net.Conn, error) { return nil, errors.New("no route") }
		p.WriteGoAway(p.request()-1, xhttp2.ErrCodeNo, nil)
		wantErrText(s.T, <-o.err, "no route")
		_, err := io.WriteString(feed, "more")
		wantErr(s.T, err, io.ErrClosedPipe)
	})
}

func TestRefusalOfALargeStreamEjectsNoBackend(t *testing.T) {
	onStage(t, func(s *stage) {
		lb, result := &LBClient{Clients: []BalancingClient{s.HostClient}}, make(chan error)
		go func() {
			result <- lb.Do(s.streamed(strings.NewReader(strings.Repeat("a", 2*maxReplay)), 2*maxReplay), nil)
		}()
		p := s.accept()
		synctest.Wait()
		p.WriteRSTStream(p.request(), xhttp2.ErrCodeRefusedStream)
		want(s.T, "not replayable", errors.Is(<-result, errs.NotReplayable), true)
		want(s.T, "ejected", lb.current()[0].Ejected(), false)
	})
}

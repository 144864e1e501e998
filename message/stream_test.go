package message_test

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"log"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/brisk/brisk/message"
)

func TestStreamOfTheWrongSizeIsAnErrorAndKeepsTheFraming(t *testing.T) {
	for _, text := range []string{"", "abc", "abcde" + sizedReply} {
		for _, stream := range []io.Reader{strings.NewReader(text), watched(text)} {
			var resp message.Response
			resp.SetBodyStream(stream, 5)
			var out strings.Builder
			_, err := resp.WriteTo(&out)
			if _, body, _ := strings.Cut(out.String(), "\r\n\r\n"); err == nil || len(body) > 5 {
				t.Errorf("%q as 5 bytes: wrote %q with error %v", text, body, err)
			}
		}
		var resp message.Response
		resp.SetBodyStream(watched(text), 5)
		var out strings.Builder
		w := bufio.NewWriter(&out)
		if err := errors.Join(resp.WriteGzip(w), w.Flush()); err == nil || strings.HasSuffix(out.String(), "\r\n0\r\n\r\n") {
			t.Errorf("%q as 5 bytes, compressed: wrote %q with error %v", text, out.String(), err)
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestStuckStreamIsAnError(t *testing.T) {
	var resp message.Response
	resp.SetBodyStream(readerFunc(func([]byte) (int, error) { return 0, nil }), -1)
	_, err := resp.WriteTo(io.Discard)
	wantError(t, "WriteTo", err, io.ErrNoProgress)
}

func TestPanicInAStreamBecomesAnError(t *testing.T) {
	for want, set := range map[string]func(*message.Response){
		"writer boom":    func(r *message.Response) { r.SetBodyStreamWriter(func(*bufio.Writer) { panic("writer boom") }) },
		"runtime.Goexit": func(r *message.Response) { r.SetBodyStreamWriter(func(*bufio.Writer) { runtime.Goexit() }) },
		"reader boom": func(r *message.Response) {
			r.SetBodyStream(readerFunc(func([]byte) (int, error) { panic("reader boom") }), -1)
		},
	} {
		var resp message.Response
		set(&resp)
		var out strings.Builder
		_, err := resp.WriteTo(&out)
		if !errors.As(err, new(*message.ErrBodyStreamWritePanic)) || !strings.Contains(err.Error(), want) ||
			!strings.Contains(err.Error(), "stream_test.go") || strings.HasSuffix(out.String(), "0\r\n\r\n") {
			t.Errorf("%s: wrote %q with error %v", want, out.String(), err)
		}
	}
	var resp message.Response
	resp.SetBodyStreamWriter(func(*bufio.Writer) { panic("boom") })
	wantText(t, "body, without the stack", resp.Body(), "brisk: panic in a body stream: boom")
}

func TestPanicThatNobodyReadsIsLogged(t *testing.T) {
	defer log.SetOutput(log.Writer())
	for _, closeFirst := range []bool{true, false} {
		var logged strings.Builder
		log.SetOutput(&logged)
		synctest.Test(t, func(*testing.T) {
			start := make(chan struct{})
			r := message.NewStreamReader(func(*bufio.Writer) { <-start; panic("boom") })
			if closeFirst {
				r.Close()
			}
			close(start)
			synctest.Wait()
			r.Close()
		})
		if n := strings.Count(logged.String(), "boom"); n != 1 {
			t.Errorf("logged %d times: %s", n, &logged)
		}
	}
}

func TestStreamWriterWaitsForItsReaderAndLearnsThatItLeft(t *testing.T) {
	for _, cause := range []error{nil, errBroken} {
		synctest.Test(t, func(t *testing.T) {
			var written atomic.Int64
			r := message.NewStreamReader(func(w *bufio.Writer) {
				for piece := make([]byte, 1000); ; written.Add(1000) {
					if w.Write(piece); w.Flush() != nil {
						return
					}
				}
			})
			_, _ = r.Read(make([]byte, 1))
			synctest.Wait()
			if n := written.Load(); n == 0 || n > 128<<10 {
				t.Errorf("the writer got %d bytes ahead", n)
			}
			r.(message.ReadCloserWithError).CloseWithError(cause)
			_, err := io.ReadAll(r)
			wantError(t, "reading on", err, cause)
		}) // a writer that never returned would fail the bubble
	}
}

func TestClosingAStreamEndsAWaitingRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		r := message.NewBoundedStreamReader(func(*bufio.Writer) { <-release })
		go func() {
			synctest.Wait()
			r.(message.ReadCloserWithError).CloseWithError(errBroken)
		}()
		_, err := r.Read(make([]byte, 1))
		wantError(t, "Read", err, errBroken)
	})
}

func TestEachFlushReachesThePeer(t *testing.T) {
	for _, write := range []func(*message.Response, *bufio.Writer) error{(*message.Response).Write, (*message.Response).WriteGzip} {
		synctest.Test(t, func(t *testing.T) {
			events := make(chan string)
			defer close(events)
			resp := message.Response{ImmediateHeaderFlush: true}
			resp.SetBodyStreamWriter(func(w *bufio.Writer) {
				for event := range events {
					w.WriteString(event)
					w.Flush()
				}
			})
			near, far := io.Pipe()
			defer near.Close()
			go write(&resp, bufio.NewWriter(far)) //nolint:errcheck // it ends when the pipe is closed
			peer, err := http.ReadResponse(bufio.NewReader(near), nil)
			wantError(t, "header before the body", err, nil)
			body := io.Reader(peer.Body)
			for i, event := range []string{"one", "two"} {
				events <- event
				if i == 0 && peer.Header.Get("Content-Encoding") == "gzip" {
					body, err = gzip.NewReader(body)
					wantError(t, "gzip", err, nil)
				}
				got := make([]byte, len(event))
				_, _ = io.ReadFull(body, got)
				wantText(t, "event", got, event)
			}
		})
	}
}

// A shoutingStream has a Read of its own, and a WriteTo by embedding.
type shoutingStream struct{ *strings.Reader }

func (s shoutingStream) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	return copy(p, strings.ToUpper(string(p[:n]))), err
}

type selectiveStream struct {
	shoutingStream
	supported bool
}

func (s selectiveStream) SupportsBodyWriteTo() bool { return s.supported }

func TestStreamDecidesBetweenReadAndWriteTo(t *testing.T) {
	shout := func() shoutingStream { return shoutingStream{strings.NewReader("hi")} }
	for _, c := range []struct {
		stream io.Reader
		size   int
		want   string
	}{
		{shout(), -1, "HI"},
		{shout(), 2, "hi"},
		{selectiveStream{shout(), true}, -1, "hi"},
		{selectiveStream{shout(), false}, -1, "HI"},
		{selectiveStream{shout(), false}, 2, "HI"},
	} {
		var resp, received message.Response
		resp.SetBodyStream(c.stream, c.size)
		wantError(t, "Read", received.Read(wire(resp.String())), nil)
		wantText(t, "body", received.Body(), c.want)
	}
}

package test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

type closeSignal struct {
	io.Reader
	closed chan<- struct{}
}

func (c closeSignal) Close() error {
	c.closed <- struct{}{}
	return nil
}

func TestEveryKindOfBodyArrivesWhole(t *testing.T) {
	data := noise(700_001)
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, data, 0o600))
	eachTransport(t, func(t *testing.T, tr transport) {
		closed := make(chan struct{}, 1)
		bodies := map[string]brisk.RequestHandler{
			"/bytes":   func(ctx *brisk.RequestCtx) { ctx.SetBody(data) },
			"/sized":   func(ctx *brisk.RequestCtx) { ctx.SetBodyStream(closeSignal{bytes.NewReader(data), closed}, len(data)) },
			"/chunked": func(ctx *brisk.RequestCtx) { ctx.SetBodyStream(bytes.NewReader(data), -1) },
			"/writer":  func(ctx *brisk.RequestCtx) { ctx.SetBodyStreamWriter(func(w *bufio.Writer) { w.Write(data) }) },
			"/file":    func(ctx *brisk.RequestCtx) { _ = ctx.Response.SendFile(path) },
		}
		s := tr.handle(t, func(ctx *brisk.RequestCtx) { bodies[string(ctx.Path())](ctx) })
		p := s.dial()
		for target := range bodies {
			p.send(get(target)).reply().is(200, string(data))
		}
		receive(t, closed)
		if !tr.http2 {
			s.ask("GET /writer HTTP/1.0\r\nConnection: keep-alive\r\n\r\n").is(200, string(data)).closes()
		}
	})
}

func TestStreamOfTheWrongSizeEndsTheConnection(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, func(ctx *brisk.RequestCtx) { ctx.SetBodyStream(strings.NewReader(string(ctx.Path())), 5) })
		for target, complaint := range map[string]string{"/a": "short of its declared size", "/too-long": "longer than its declared size"} {
			p := s.dial().send(get(target) + get("/next"))
			body, err := io.ReadAll(p.header("GET").Body)
			equal(t, "error after "+string(body), err, io.ErrUnexpectedEOF)
			p.Close()
			s.log.await(t, complaint)
		}
	})
}

func TestResponseTrailersFollowAStream(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		r := tr.handle(t, func(ctx *brisk.RequestCtx) {
			_ = ctx.Response.Header.SetTrailer("X-Sum")
			ctx.SetBodyStream(io.MultiReader(strings.NewReader("data"), readerFunc(func([]byte) (int, error) {
				ctx.Response.Header.Set("X-Sum", "42")
				return 0, io.EOF
			})), -1)
		}).ask(get("/")).is(200, "data").has("X-Sum", "")
		equal(t, "trailer", r.Trailer.Get("X-Sum"), "42")
	})
}

// eventSource sends what it is given as events, and reports how its stream ended.
func eventSource(events <-chan string, ended chan<- error) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		request := ctx.Context()
		ctx.SetContentType("text/event-stream")
		ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
			for {
				select {
				case event := <-events:
					w.WriteString(event)
					w.Flush()
				case <-request.Done():
					w.WriteString("bye")
					ended <- request.Err()
					return
				}
			}
		})
	}
}

func TestEventStreamStartsAndEndsAtOnce(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		events, ended := make(chan string), make(chan error, 1)
		s := tr.handle(t, eventSource(events, ended))
		p := s.dial().send(get("/"))
		body := bufio.NewReader(p.header("GET").Body)
		for _, event := range []string{"one\n", "two\n"} {
			events <- event
			got, _ := body.ReadString('\n')
			equal(t, "event", got, event)
		}
		p.Close()
		equal(t, "the context's error", receive(t, ended), context.Canceled)
		s.awaitNoConns()
		equal(t, "log", s.log.String(), "")
	})
}

func TestHalfClosedPeerStillGetsItsStream(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		p := tr.handle(t, func(ctx *brisk.RequestCtx) {
			left := ctx.Context().Done()
			ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
				<-left
				w.WriteString("all of it")
			})
		}).dial().send(get("/"))
		p.closeWrite()
		p.reply().is(200, "all of it")
	})
}

// expectStall waits until count stands still, which must happen within what sockets can buffer.
func expectStall(t *testing.T, count func() int64) {
	t.Helper()
	for last := int64(0); last == 0 || count() != last; time.Sleep(100 * time.Millisecond) {
		if last = count(); last > 100<<20 {
			t.Fatal("nothing holds the sender back")
		}
	}
}

func TestPeerThatDoesNotReadHoldsItsWriterBack(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		var written atomic.Int64
		ended := make(chan struct{})
		p := tr.handle(t, func(ctx *brisk.RequestCtx) {
			ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
				defer close(ended)
				for piece := make([]byte, 32<<10); ; written.Add(int64(len(piece))) {
					if _, err := w.Write(piece); err != nil {
						return
					}
				}
			})
		}).dial().send(get("/"))
		expectStall(t, written.Load)
		p.vanish()
		receive(t, ended)
	})
}

func TestHandlerThatDoesNotReadHoldsItsPeerBack(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		var sent atomic.Int64
		proceed := make(chan struct{})
		defer close(proceed)
		p := tr.start(t, &brisk.Server{StreamRequestBody: true, Handler: func(*brisk.RequestCtx) { <-proceed }}).dial()
		go io.Copy(p.send(head("POST", "/", "Content-Length: 1000000000")), readerFunc(func(b []byte) (int, error) {
			sent.Add(int64(len(b)))
			return len(b), nil
		}))
		expectStall(t, sent.Load)
		p.vanish()
	})
}

func TestBodyStreamsBothWaysAtOnce(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		p := tr.start(t, &brisk.Server{StreamRequestBody: true, MaxRequestBodySize: 1, Handler: func(ctx *brisk.RequestCtx) {
			ctx.SetBodyStream(ctx.RequestBodyStream(), -1)
		}}).dial()
		for range 2 {
			body := bufio.NewReader(p.send(head("POST", "/", "Transfer-Encoding: chunked")).header("POST").Body)
			for _, line := range []string{"one\n", "two\n"} {
				p.send("4\r\n" + line + "\r\n")
				got, _ := body.ReadString('\n')
				equal(t, "line", got, line)
			}
			p.send("0\r\n\r\n")
			_, err := body.ReadByte()
			equal(t, "end", err, io.EOF)
		}
	})
}

func TestStreamedUploadCutShortIsAnError(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		s := tr.start(t, &brisk.Server{StreamRequestBody: true, Handler: func(ctx *brisk.RequestCtx) {
			body, err := io.ReadAll(ctx.RequestBodyStream())
			fmt.Fprint(ctx, string(body), err == io.ErrUnexpectedEOF)
		}})
		for _, request := range []string{
			head("POST", "/", "Content-Length: 9") + "abc",
			head("POST", "/", "Transfer-Encoding: chunked") + "3\r\nabc\r\n",
		} {
			p := s.dial().send(request)
			p.closeWrite()
			p.reply().is(200, "abctrue").closes()
		}
	})
}

func TestUnreadUploadIsNeverTakenForARequest(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		kept := make(chan io.Reader, 4)
		p := tr.start(t, &brisk.Server{StreamRequestBody: true, Handler: func(ctx *brisk.RequestCtx) {
			kept <- ctx.RequestBodyStream()
			ctx.SetBody(ctx.Path())
		}}).dial()
		smuggled := get("/smuggled")
		p.send(post("/1", smuggled)).reply().is(200, "/1")
		p.send(chunked(smuggled)).reply().is(200, "/")
		p.send(head("POST", "/3", fmt.Sprint("Content-Length: ", len(smuggled)))).reply().is(200, "/3")
		p.send(smuggled+get("/4")).reply().is(200, "/4")
		for range 3 {
			if n, err := receive(t, kept).Read(make([]byte, 1)); n > 0 || err == nil || err == io.EOF {
				t.Errorf("a stream that was kept read %d bytes, with error %v", n, err)
			}
		}
	})
}

func TestUploaderIsNotResetWhileAnotherGoroutineReadsItsBody(t *testing.T) {
	each(t, []transport{engineTCP, portableTCP, engineTLS, portableTLS}, func(t *testing.T, tr transport) {
		s := tr.start(t, &brisk.Server{StreamRequestBody: true, Handler: func(ctx *brisk.RequestCtx) {
			body, reading := ctx.RequestBodyStream(), make(chan struct{})
			go func() {
				_, _ = io.ReadFull(body, make([]byte, 1))
				close(reading)
				io.Copy(io.Discard, body)
			}()
			<-reading
			time.Sleep(10 * time.Millisecond) // most likely it now waits for more, but the test holds either way
			ctx.SetStatusCode(brisk.StatusBadGateway)
		}})
		p := s.dial().send(head("POST", "/", "Content-Length: 1000000") + "a")
		p.reply().is(502, "")
		p.expectClosed()
		for range 3 {
			p.send("more")
		}
	})
}

package test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"testing/iotest"

	"github.com/brisk/brisk"
)

// overTCP lists the HTTP/1 transports that have a reset, which a Unix socket has not.
var overTCP = []transport{engineTCP, portableTCP, engineTLS, portableTLS}

// askHTTP10 returns the body of a response that only the close will end, after its first word.
func askHTTP10(s *site, target string) io.Reader {
	body := s.dial().send("GET " + target + " HTTP/1.0\r\n\r\n").header("GET").Body
	_, err := io.ReadFull(body, make([]byte, len("first")))
	must(s.t, err)
	return body
}

func expectReset(t *testing.T, body io.Reader) {
	t.Helper()
	_, err := io.ReadAll(body)
	if _, failed := errors.AsType[*net.OpError](err); !failed || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("the body ended with %v, want a reset", err)
	}
}

func TestFailedStreamDoesNotLookWholeOverHTTP10(t *testing.T) {
	ends := map[string]io.Reader{
		"/whole": iotest.ErrReader(io.EOF),
		"/error": iotest.ErrReader(errors.New("the disk is gone")),
		"/panic": readerFunc(func([]byte) (int, error) { panic("the disk is on fire") }),
	}
	each(t, overTCP, func(t *testing.T, tr transport) {
		proceed := make(chan struct{})
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			end, begun := ends[string(ctx.Path())], false
			ctx.SetBodyStream(readerFunc(func(p []byte) (int, error) {
				if !begun {
					begun = true
					return copy(p, "first"), nil
				}
				<-proceed
				return end.Read(p)
			}), -1)
		})
		whole, failed, crashed := askHTTP10(s, "/whole"), askHTTP10(s, "/error"), askHTTP10(s, "/panic")
		close(proceed)
		_, err := io.ReadAll(whole)
		must(t, err)
		expectReset(t, failed)
		expectReset(t, crashed)
	})
}

func TestStreamThatShutdownCutsOffDoesNotLookWholeOverHTTP10(t *testing.T) {
	each(t, overTCP, func(t *testing.T, tr transport) {
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			request := ctx.Context()
			ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
				w.WriteString("first")
				w.Flush()
				<-request.Done()
			})
		})
		body := askHTTP10(s, "/")
		over, cancel := context.WithCancel(t.Context())
		cancel()
		equal(t, "Shutdown", s.ShutdownWithContext(over), context.Canceled)
		expectReset(t, body)
	})
}

//go:build linux

package main

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const testSize = 5000

func answerOf(r *http.Request) []byte { return token(r.Header.Get(tokenField)).answer(testSize) }

func respond(w http.ResponseWriter, r *http.Request, body []byte) {
	w.Header().Set(tokenField, r.Header.Get(tokenField))
	w.Write(body)
}

// eachClient makes two calls on one connection to a server of net/http, which answers the first rightly.
// It gives verify the failure of the run.
func eachClient(t *testing.T, patience time.Duration, second http.HandlerFunc, verify func(*testing.T, error)) {
	for i, name := range []string{"brisk", "brisk HTTP2", "standard", "standard HTTP2", "raw"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if requests.Add(1) == 2 {
					second(w, r)
				} else {
					respond(w, r, answerOf(r))
				}
			}))
			server.Config.Protocols = new(http.Protocols)
			server.Config.Protocols.SetHTTP1(true)
			server.Config.Protocols.SetUnencryptedHTTP2(true)
			server.Start()
			defer server.Close()

			ctx, fail := context.WithCancelCause(t.Context())
			defer fail(nil)
			traffic := newTraffic(ctx, fail, nil, new(tls.Config))
			defer traffic.close()
			to := &target{role: serverRole, port: server.Listener.Addr().(*net.TCPAddr).Port}
			for range 2 {
				traffic.attempt(kinds[0], to, func(v *visit) error {
					c := get("bytes", testSize)
					if i < len(v.clients) {
						return v.ask(v.clients[i], c)
					}
					r, err := afterSending(c.wire)(v)
					if err == nil {
						_, err = r.receive(c)
					}
					return err
				})
				traffic.patience = patience
			}
			verify(t, context.Cause(ctx))
		})
	}
}

func failsWith(text string) func(*testing.T, error) {
	return func(t *testing.T, err error) {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want a failure with %q", err, text)
		}
	}
}

func TestRightResponsesPass(t *testing.T) {
	eachClient(t, patience, func(w http.ResponseWriter, r *http.Request) { respond(w, r, answerOf(r)) }, func(t *testing.T, err error) {
		if err != nil {
			t.Error(err)
		}
	})
}

func TestACrossedResponseFails(t *testing.T) {
	eachClient(t, patience, func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set(tokenField, string(newToken()))
		respond(w, r, answerOf(r))
	}, failsWith("crossed"))
}

func TestACorruptResponseFails(t *testing.T) {
	for name, spoil := range map[string]func([]byte) []byte{
		"one bit":           func(b []byte) []byte { b[len(b)-1] ^= 1; return b },
		"short":             func(b []byte) []byte { return b[:len(b)-1] },
		"long":              func(b []byte) []byte { return append(b, 'a') },
		"another's content": func([]byte) []byte { return newToken().answer(testSize) },
	} {
		t.Run(name, func(t *testing.T) {
			eachClient(t, patience, func(w http.ResponseWriter, r *http.Request) { respond(w, r, spoil(answerOf(r))) }, failsWith("corrupt"))
		})
	}
}

func TestALostResponseFails(t *testing.T) {
	eachClient(t, 100*time.Millisecond, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, failsWith("lost"))
}

// The server would answer a retry rightly.
func TestADroppedRequestFailsWithoutARetry(t *testing.T) {
	eachClient(t, patience, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, failsWith(""))
}

func TestAResponseThatIsCutShortFails(t *testing.T) {
	eachClient(t, patience, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(testSize))
		respond(w, r, answerOf(r)[:testSize/2])
	}, failsWith(""))
}

func TestWhatCameBeforeABreakMustBeRight(t *testing.T) {
	c := get("bytes", testSize)
	if err := c.check(reply{status: c.status, token: c.token, body: c.want[:100]}, errDropped); err != errDropped {
		t.Errorf("a right start: %v", err)
	}
	if err := c.check(reply{status: c.status, token: c.token, body: c.want[1:100]}, errDropped); !isWrong(err) {
		t.Errorf("a wrong start: %v", err)
	}
}

package client

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/message"
)

const chunkedHead = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"

var oddResponses = []struct {
	name, method, wire string
	hangUp             bool
	status             int
	body, field        string // field is the value of X-Field
	kept               bool
}{
	{"1xx first", "GET", "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nX-Field: no\r\n\r\n" + ok("a"), false, 200, "a", "", true},
	{"HEAD with a length", "HEAD", "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n", false, 200, "", "", true},
	{"HEAD without one", "HEAD", "HTTP/1.1 200 OK\r\n\r\n", false, 200, "", "", true},
	{"HEAD in chunks", "HEAD", chunkedHead, false, 200, "", "", true},
	{"204 with a length", "GET", "HTTP/1.1 204 No Content\r\nContent-Length: 5\r\n\r\n", false, 204, "", "", true},
	{"304 with a length", "GET", "HTTP/1.1 304 Not Modified\r\nContent-Length: 5\r\n\r\n", false, 304, "", "", true},
	{"ended by close", "GET", "HTTP/1.1 200 OK\r\n\r\nabc", true, 200, "abc", "", false},
	{"HTTP/1.0", "GET", "HTTP/1.0 200 OK\r\nContent-Length: 1\r\n\r\na", false, 200, "a", "", false},
	{"HTTP/1.0 kept alive", "GET", "HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nContent-Length: 1\r\n\r\na", false, 200, "a", "", true},
	{"close announced", "GET", "HTTP/1.1 200 OK\r\nConnection: Close\r\nContent-Length: 1\r\n\r\na", false, 200, "a", "", false},
	{"lower case", "GET", "HTTP/1.1 200 OK\r\nx-field: v\r\ncontent-length: 1\r\n\r\na", false, 200, "a", "v", true},
	{"no reason", "GET", "HTTP/1.1 201\r\nContent-Length: 0\r\n\r\n", false, 201, "", "", true},
	{"folded", "GET", "HTTP/1.1 200 OK\r\nX-Field: a\r\n\t b\r\nContent-Length: 0\r\n\r\n", false, 200, "", "a b", true},
	{"large header", "GET", "HTTP/1.1 200 OK\r\nX-Field: " + strings.Repeat("x", 200<<10) + "\r\nContent-Length: 1\r\n\r\na", false, 200, "a", strings.Repeat("x", 200<<10), true},
	{"large body", "GET", ok(strings.Repeat("x", 300<<10)), false, 200, strings.Repeat("x", 300<<10), "", true},
	{"trailer", "GET", chunkedHead + "1\r\na\r\n2;x=y\r\nbc\r\n0\r\nX-Field: late\r\n\r\n", false, 200, "abc", "late", true},
	{"more than was asked for", "GET", ok("a") + ok("b"), false, 200, "a", "", false},
	{"upgrade", "GET", "HTTP/1.1 101 Switching Protocols\r\nUpgrade: x\r\n\r\n", false, 101, "", "", false},
}

func TestResponsesOfRealServersAreUnderstood(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		for _, c := range oddResponses {
			for _, streamed := range []bool{false, true} {
				t.Run(fmt.Sprint(c.name, " ", streamed), func(t *testing.T) {
					h := w.serve(t, func(p *peer) {
						p.request()
						if p.say(c.wire); !c.hangUp {
							p.hold()
						}
					})
					h.StreamResponseBody = streamed
					resp := mustDo(t, h, h.request(c.method, "/"))
					if c.status != 101 {
						want(t, "body is right", string(resp.Body()) == c.body, true)
					}
					resp.CloseBodyStream()
					want(t, "status", resp.StatusCode(), c.status)
					want(t, "field is right", string(resp.Header.Peek("X-Field")) == c.field, true)
					want(t, "connection kept", h.ConnsCount() == 1, c.kept)
					want(t, "SkipBody", resp.SkipBody, false)
				})
			}
		}
	})
}

func TestResponsesMeanTheSameHoweverTheyAreSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range oddResponses {
		for range 10 {
			seed := random.Uint64()
			h := &HostClient{Dial: func(string) (net.Conn, error) {
				near, far := net.Pipe() // each write is a read of its own
				go func() {
					defer far.Close()
					_, _ = http.ReadRequest(bufio.NewReader(far))
					sizes := rand.New(rand.NewPCG(seed, 0))
					for rest := c.wire; rest != ""; {
						n := min(len(rest), 1+sizes.IntN(1+len(c.wire)/8))
						io.WriteString(far, rest[:n])
						rest = rest[n:]
					}
				}()
				return near, nil
			}}
			resp := mustDo(t, h, h.request(c.method, "/"))
			same := resp.StatusCode() == c.status && string(resp.Body()) == c.body && string(resp.Header.Peek("X-Field")) == c.field
			want(t, fmt.Sprint(c.name, " with seed ", seed), same, true)
			h.CloseIdleConnections()
		}
	}
}

var badResponses = map[string]string{
	"short body":         "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nab",
	"huge short body":    "HTTP/1.1 200 OK\r\nContent-Length: 999999999999\r\n\r\nab",
	"short head":         "HTTP/1.1 200 OK\r\nContent-",
	"only 1xx":           "HTTP/1.1 100 Continue\r\n\r\n",
	"endless 1xx":        strings.Repeat("HTTP/1.1 102 Processing\r\n\r\n", 101) + ok(""),
	"no last chunk":      chunkedHead + "1\r\na\r\n",
	"short trailer":      chunkedHead + "0\r\nX: y\r\n",
	"bad chunk":          chunkedHead + "secret\r\n",
	"two lengths":        "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
	"negative length":    "HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n",
	"unknown coding":     "HTTP/1.1 200 OK\r\nTransfer-Encoding: secret\r\nContent-Length: 0\r\n\r\n",
	"no HTTP":            "secret\r\n\r\n",
	"header over 256 KB": "HTTP/1.1 200 OK\r\nX: " + strings.Repeat("x", 256<<10) + "\r\n\r\n",
}

func TestChunksOverruleALengthAndEndTheConnection(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		h := w.serve(t, answering(func(*http.Request, string) string {
			return "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n"
		}))
		for _, h.StreamResponseBody = range []bool{false, true} {
			resp := mustDo(t, h, h.request("GET", "/"))
			want(t, "the length is the stated one", resp.Header.ContentLength() == 2, false)
			want(t, "body", string(resp.Body()), "hello")
			want(t, "connections", h.ConnsCount(), 0)
		}
	})
}

func TestTruncatedOrAmbiguousResponseIsAnErrorAndEndsItsConnection(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		for name, text := range badResponses {
			for _, streamed := range []bool{false, true} {
				h := w.serve(t, func(p *peer) {
					p.request()
					p.say(text)
				})
				h.SecureErrorLogMessage = true
				resp := &message.Response{StreamBody: streamed}
				err := h.Do(h.request("POST", "/"), resp)
				if err == nil && streamed {
					_, err = io.ReadAll(resp.BodyStream())
				}
				if err == nil || h.ConnsCount() != 0 || strings.Contains(err.Error(), "secret") {
					t.Errorf("%s, streamed %v: error %v with %d connections", name, streamed, err, h.ConnsCount())
				}
			}
		}
	})
}

func TestErrorsAreBareOrNameHostAndPhase(t *testing.T) {
	failure := func(text string, configure func(*HostClient)) error {
		h := inMemory.serve(t, func(p *peer) {
			p.request()
			p.say(text)
		})
		configure(h)
		return h.Do(h.request("POST", "/"), nil)
	}
	asIs := func(*HostClient) {}
	wantErr(t, failure("", asIs), ErrConnectionClosed)
	wantErr(t, failure(badResponses["short body"], asIs), io.ErrUnexpectedEOF)
	for _, text := range []string{ok("abc"), chunkedHead + "3\r\nabc\r\n0\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\nabc"} {
		wantErr(t, failure(text, func(h *HostClient) { h.MaxResponseBodySize = 2 }), errs.BodyTooLarge)
		wantErr(t, failure(text, func(h *HostClient) { h.MaxResponseBodySize = 3 }), nil)
	}
	if err := failure("junk\r\n\r\n", asIs); !strings.Contains(fmt.Sprint(err), "reading the response header from memory.test:80") {
		t.Error(err)
	}
	err := failure("HTTP/1.1 200 OK\r\nX: "+strings.Repeat("x", 600)+"\r\n\r\n", func(h *HostClient) { h.ReadBufferSize = 512 })
	if _, ok := err.(*message.ErrSmallBuffer); !ok {
		t.Errorf("a header over ReadBufferSize gave %v", err)
	}
	for _, err := range []error{ErrTimeout, ErrDialTimeout, ErrTLSHandshakeTimeout} {
		if timeout, ok := errors.AsType[net.Error](err); !ok || !timeout.Timeout() || !strings.Contains(err.Error(), "timeout") {
			t.Errorf("%v is no timeout", err)
		}
	}
}

func TestManySetCookieFieldsAllArrive(t *testing.T) {
	var text strings.Builder
	for i := range 500 {
		fmt.Fprintf(&text, "Set-Cookie: c%d=v; Path=/\r\n", i)
	}
	h := inMemory.serve(t, answering(func(*http.Request, string) string {
		return "HTTP/1.1 204 No Content\r\n" + text.String() + "\r\n"
	}))
	count := 0
	for range mustDo(t, h, h.request("GET", "/")).Header.Cookies() {
		count++
	}
	want(t, "cookies", count, 500)
}

func TestSkippedBodyIsNotLeftOnAPooledConnection(t *testing.T) {
	h := inMemory.serve(t, echoPath)
	resp := &message.Response{SkipBody: true}
	wantErr(t, h.Do(h.request("GET", "/skipped"), resp), nil)
	want(t, "body", string(resp.Body()), "")
	wantBody(t, h, h.request("GET", "/next"), "/next")
}

func TestNamesKeepTheirCaseOnRequest(t *testing.T) {
	h := inMemory.serve(t, answering(func(*http.Request, string) string { return "HTTP/1.1 204 X\r\nx-oDD: 1\r\n\r\n" }))
	h.DisableHeaderNamesNormalizing = true
	if head := mustDo(t, h, h.request("GET", "/")).Header.String(); !strings.Contains(head, "x-oDD: 1") {
		t.Error(head)
	}
}

// FuzzResponse checks that a buffered and a streamed call agree on any bytes, and leave no connection behind.
func FuzzResponse(f *testing.F) {
	for _, c := range oddResponses {
		f.Add(c.wire[:min(len(c.wire), 200)])
	}
	for _, text := range badResponses {
		f.Add(text[:min(len(text), 200)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		var outcomes [2]string
		for i := range outcomes {
			h := inMemory.serve(t, func(p *peer) {
				p.request()
				p.say(text)
			})
			resp := &message.Response{StreamBody: i == 1}
			err := h.Do(h.request("POST", "/"), resp)
			var body []byte
			if stream := resp.BodyStream(); stream == nil {
				body = resp.Body()
			} else if resp.StatusCode() != 101 {
				body, err = io.ReadAll(stream)
			}
			if resp.CloseBodyStream(); err == nil {
				outcomes[i] = fmt.Sprintf("%d %q", resp.StatusCode(), body)
			}
			h.CloseIdleConnections()
			want(t, "connections", h.ConnsCount(), 0)
		}
		want(t, "streamed outcome", outcomes[1], outcomes[0])
	})
}

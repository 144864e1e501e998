package client

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/message"
)

func pipelineOf(t *testing.T, h *HostClient) *PipelineClient {
	p := &PipelineClient{Addr: h.Addr, Dial: h.Dial, IsTLS: h.IsTLS, TLSConfig: h.TLSConfig, Logger: log.New(io.Discard, "", 0)}
	t.Cleanup(func() {
		p.once.Do(p.init)
		p.host.CloseIdleConnections()
	})
	return p
}

// inOrder starts a call for each method in turn, and returns a function that waits for their bodies or errors.
func inOrder(p *PipelineClient, methods ...string) func() string {
	results := make([]string, len(methods))
	var wg sync.WaitGroup
	for i, method := range methods {
		wg.Go(func() {
			var resp message.Response
			if err := p.Do(newRequest(method, fmt.Sprint("http://a.test/", i)), &resp); err != nil {
				resp.SetBodyString(err.Error())
			}
			results[i] = string(resp.Body())
		})
		synctest.Wait()
	}
	return func() string {
		wg.Wait()
		return strings.Join(results, "|")
	}
}

func TestRequestsAreSentBeforeEarlierOnesAreAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pipelineOf(t, inMemory.serve(t, func(p *peer) {
			for range 3 {
				p.request()
			}
			p.say(ok("a") + "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n" + chunkedHead + "1\r\nc\r\n0\r\n\r\n")
			p.hold()
		}))
		want(t, "bodies", inOrder(p, "GET", "HEAD", "POST")(), "a||c")
		want(t, "pending", p.PendingRequests(), 0)
		time.Sleep(DefaultMaxIdleConnDuration + time.Second)
		want(t, "connections", p.host.ConnsCount(), 0)
	})
}

func TestBrokenPipelineRepeatsOnlyWhatIsSafe(t *testing.T) {
	for first, wanted := range map[string]string{
		ok("/0"): "/0|/1|" + ErrConnectionClosed.Error() + "|/3",
		"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\n/0": "/0|/1|/2|/3",
	} {
		synctest.Test(t, func(t *testing.T) {
			p := pipelineOf(t, inMemory.serve(t, func(p *peer) {
				if p.index > 0 {
					echoPath(p)
					return
				}
				for range 4 {
					p.request()
				}
				p.say(first)
			}))
			want(t, "results", inOrder(p, "GET", "GET", "POST", "PUT")(), wanted)
		})
	}
}

func TestFullPipelineRefusesOrWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pipelineOf(t, inMemory.serve(t, answering(func(r *http.Request, _ string) string {
			time.Sleep(time.Second)
			return ok(r.URL.Path)
		})))
		p.MaxConns, p.MaxPendingRequests = 2, 1
		start := time.Now()
		results := inOrder(p, "GET", "GET", "GET", "GET")
		req := newRequest("GET", "http://a.test/")
		want(t, "pending", p.PendingRequests(), 4)
		wantErr(t, p.Do(req, nil), ErrPipelineOverflow)
		wantErr(t, p.DoTimeout(req, nil, time.Millisecond), ErrTimeout)
		wantErr(t, p.DoTimeout(req, nil, time.Minute), nil)
		want(t, "results", results(), "/0|/1|/2|/3")
		want(t, "time on two connections", time.Since(start), 3*time.Second)
	})
}

func TestUnwantedAnswerCannotBlockAPipelineForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pipelineOf(t, inMemory.serve(t, func(p *peer) {
			for r, _ := p.request(); r != nil && r.URL.Path != "/never"; r, _ = p.request() {
				p.say(ok(r.URL.Path))
			}
			p.hold()
		}))
		never := func() {
			wantErr(t, p.DoTimeout(newRequest("GET", "http://a.test/never"), nil, time.Second), ErrTimeout)
		}
		never()
		start := time.Now()
		wantBody(t, p, newRequest("GET", "http://a.test/after"), "/after")
		want(t, "wait after", time.Since(start), 0)

		go never()
		synctest.Wait()
		wantBody(t, p, newRequest("GET", "http://a.test/behind"), "/behind")
		want(t, "wait behind", time.Since(start), time.Second+DefaultMaxIdleConnDuration)
	})
}

func TestPipelineHonoursItsSettings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pipelineOf(t, inMemory.serve(t, answering(func(r *http.Request, body string) string {
			if body == "ignore" {
				return ""
			}
			return ok(r.UserAgent() + body)
		})))
		var logged strings.Builder
		p.Name, p.MaxBatchDelay, p.ReadTimeout, p.MaxResponseBodySize, p.Logger = "me", time.Second, time.Minute, 4, log.New(&logged, "", 0)
		req, resp, start := newRequest("PUT", "http://a.test/"), &message.Response{StreamBody: true}, time.Now()
		req.SetBodyStream(strings.NewReader("ab"), -1)
		wantErr(t, p.Do(req, resp), nil)
		body, _ := io.ReadAll(resp.BodyStream())
		want(t, "answer", fmt.Sprint(string(body), time.Since(start)), "meab1s")
		req.SetBodyString("abc")
		wantErr(t, p.Do(req, nil), message.ErrBodyTooLarge)
		req.SetBodyString("ignore")
		wantErr(t, p.Do(req, nil), ErrTimeout)
		want(t, "lines logged", strings.Count(logged.String(), "\n"), 2)
	})
}

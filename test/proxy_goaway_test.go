package test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
	"github.com/brisk/brisk/proxy"
)

const goAwayPosts = 400 // conformance/gateway sends 10,000

// A retiringBackend speaks HTTP/2, sends GOAWAY after every 100 requests, and counts how often each numbered request arrives.
type retiringBackend struct {
	addr       string
	deliveries []atomic.Int32
	body       []byte
}

func startRetiringBackend(t *testing.T, posts, size int) *retiringBackend {
	b := &retiringBackend{deliveries: make([]atomic.Int32, posts), body: bytes.Repeat([]byte("0123456789"), size/10)}
	b.addr = engineH2C.start(t, &brisk.Server{MaxRequestsPerConn: 100, Handler: func(ctx *brisk.RequestCtx) {
		n, _ := strconv.Atoi(string(ctx.Path()[1:]))
		if b.deliveries[n].Add(1); !bytes.Equal(ctx.PostBody(), b.body) {
			ctx.SetStatusCode(400)
		}
	}}).listener.Addr().String()
	return b
}

// postAll sends every request from many callers, every other one without a length, and wants each delivered once.
func (b *retiringBackend) postAll(t *testing.T, transport http.RoundTripper, addr string) {
	client := &http.Client{Transport: transport, Timeout: patience}
	defer client.CloseIdleConnections()
	var next, failures atomic.Int32
	var callers sync.WaitGroup
	for range 64 {
		callers.Go(func() {
			for n := next.Add(1) - 1; int(n) < len(b.deliveries); n = next.Add(1) - 1 {
				req, _ := http.NewRequest("POST", "http://"+addr+"/"+strconv.Itoa(int(n)), bytes.NewReader(b.body))
				if n%2 == 1 {
					req.ContentLength = -1
				}
				resp, err := client.Do(req)
				if err == nil {
					io.Copy(io.Discard, resp.Body)
					if resp.Body.Close(); resp.StatusCode != 200 {
						err = errors.New(resp.Status)
					}
				}
				if err != nil && failures.Add(1) == 1 {
					t.Error(err)
				}
			}
		})
	}
	callers.Wait()
	equal(t, "failures", failures.Load(), 0)
	for n := range b.deliveries {
		equal(t, "deliveries of request "+strconv.Itoa(n), b.deliveries[n].Load(), 1)
	}
}

func TestProxyLosesNoPostToABackendThatRetiresConnections(t *testing.T) {
	t.Parallel()
	for _, front := range []string{"http", "h2c"} {
		b := startRetiringBackend(t, goAwayPosts, 20<<10)
		s := engineH2C.proxyTo(t, "h2c://"+b.addr)
		b.postAll(t, &http.Transport{Protocols: protocolsFor(front), MaxIdleConnsPerHost: 64}, s.listener.Addr().String())
		equal(t, "log", s.log.String(), "")
	}
}

func TestTransportSendsALargeBodyAgainFromGetBody(t *testing.T) {
	t.Parallel()
	b := startRetiringBackend(t, goAwayPosts, 100<<10)
	b.postAll(t, &adaptor.Transport{Client: &brisk.Client{H2C: true}}, b.addr)
}

func TestTransportRetriesAfterAHangUpOnlyWhatIsIdempotent(t *testing.T) {
	t.Parallel()
	for key, want := range map[string]int32{"Idempotency-Key": 2, "Other": 1} {
		var calls atomic.Int32
		url := stdBackend(t, func(w http.ResponseWriter, r *http.Request) {
			if stdEcho(w, r); calls.Add(1) == 1 {
				panic(http.ErrAbortHandler)
			}
		})
		req, _ := http.NewRequest("POST", url, strings.NewReader("order"))
		req.Header.Set(key, "1")
		client := &http.Client{Transport: &adaptor.Transport{Client: new(brisk.Client)}}
		if want == 2 {
			fetchAll(t, client, req).is(200, "order")
		} else if _, err := client.Do(req); !errors.Is(err, brisk.ErrConnectionClosed) {
			t.Errorf("got %v", err)
		}
		client.CloseIdleConnections()
		equal(t, "calls", calls.Load(), want)
	}
}

// In a rolling restart a backend refuses what is on its way, and then cannot be dialed.
func TestProxyMovesARefusedUploadToAnotherBackend(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		const settings, goAway = "\x00\x00\x00\x04\x00\x00\x00\x00\x00", "\x00\x00\x08\x07\x00\x00\x00\x00\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00"
		var dialed atomic.Bool
		s := tr.proxyWith(t, proxy.Config{
			Backends: []string{"h2c://stopping", stdBackend(t, func(w http.ResponseWriter, r *http.Request) {
				stdEcho(w, r)
				io.WriteString(w, r.Trailer.Get("X-Sum"))
			})},
			Dial: func(addr string) (net.Conn, error) {
				if addr != "stopping:80" {
					return net.Dial("tcp", addr)
				} else if dialed.Swap(true) {
					return nil, errors.New("connection refused")
				}
				near, far := net.Pipe()
				go func() {
					defer far.Close()
					io.CopyN(io.Discard, far, 10<<10)
					io.WriteString(far, settings+goAway)
					io.Copy(io.Discard, far)
				}()
				return near, nil
			},
		})
		body := strings.Repeat("a", 0x5000)
		s.ask(head("POST", "/", "Transfer-Encoding: chunked", "Trailer: X-Sum")+"5000\r\n"+body+"\r\n0\r\nX-Sum: 42\r\n\r\n").is(200, body+"42")
		equal(t, "whether the first backend was tried", dialed.Load(), true)
	})
}

func TestProxyTakesInterimResponsesAtAnyRate(t *testing.T) {
	t.Parallel()
	var conns atomic.Int32
	backend := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for range 5 {
			w.WriteHeader(103)
		}
	}))
	backend.Config.Protocols = protocolsFor("h2c")
	backend.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context { conns.Add(1); return ctx }
	backend.Start()
	defer backend.Close()
	s := engineTCP.proxyTo(t, "h2c://"+backend.Listener.Addr().String())
	client := &brisk.HostClient{Addr: s.listener.Addr().String()}
	defer client.CloseIdleConnections()
	for range 400 {
		status, _, err := client.Get(nil, "http://example.test/")
		must(t, err)
		equal(t, "status", status, 200)
	}
	equal(t, "connections", conns.Load(), 1)
}

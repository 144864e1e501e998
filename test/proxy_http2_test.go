package test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/proxy"
)

// A passage is a protocol in front of the proxy, and one behind it.
type passage struct{ front, back string }

func eachPassage(t *testing.T, test func(*testing.T, passage)) {
	t.Parallel()
	for _, p := range []passage{{"http", "http"}, {"http", "h2c"}, {"h2c", "http"}, {"h2c", "h2c"}, {"https", "https"}} {
		t.Run(p.front+" to "+p.back, func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

// open is openLogged for a test in which nothing is worth logging.
func (p passage) open(t *testing.T, handler http.HandlerFunc) *http.Client {
	client, log := p.openLogged(t, handler)
	t.Cleanup(func() { equal(t, "log", log.String(), "") })
	return client
}

// openLogged starts a net/http backend and a proxy, and returns a net/http client of that.
func (p passage) openLogged(t *testing.T, handler http.HandlerFunc) (*http.Client, *logBook) {
	backend := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if (r.ProtoMajor == 2) != (p.back != "http") {
			t.Errorf("the backend was spoken to in %s", r.Proto)
		}
		handler(w, r)
	}))
	var config proxy.Config
	if backend.EnableHTTP2 = true; p.back == "https" {
		backend.StartTLS()
		config.TLSConfig = backend.Client().Transport.(*http.Transport).TLSClientConfig
	} else {
		backend.Config.Protocols = protocolsFor(p.back)
		backend.Start()
	}
	t.Cleanup(backend.Close)
	config.Backends = []string{p.back + "://" + backend.Listener.Addr().String()}

	tr := engineTCP
	if p.front == "https" {
		tr = engineTLS
	}
	s := tr.gateway(t, &brisk.Server{StreamRequestBody: true, HTTP2: true, H2C: true}, config)
	transport := &http.Transport{
		Protocols: protocolsFor(p.front), TLSClientConfig: clientTLS(), DisableCompression: true,
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", s.listener.Addr().String())
		},
	}
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Timeout: patience}, s.log
}

func protocolsFor(scheme string) *http.Protocols {
	protocols := new(http.Protocols)
	protocols.SetHTTP1(scheme == "http")
	protocols.SetHTTP2(scheme == "https")
	protocols.SetUnencryptedHTTP2(scheme == "h2c")
	return protocols
}

func (p passage) request(ctx context.Context, t *testing.T, method, target string, body io.Reader) *http.Request {
	req, err := http.NewRequestWithContext(ctx, method, strings.Replace(p.front, "h2c", "http", 1)+"://example.test"+target, body)
	must(t, err)
	return req
}

func fetchAll(t *testing.T, client *http.Client, req *http.Request) reply {
	t.Helper()
	resp, err := client.Do(req)
	must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(t, err)
	return reply{resp, t, string(body)}
}

func TestProxyTranslatesHeads(t *testing.T) {
	eachPassage(t, func(t *testing.T, p passage) {
		client := p.open(t, describeRequest)
		want := "/a%2Fb//c?d example.test|Cookie=a=1; b=2|User-Agent=test" + forwardedHere
		if p.front == "https" {
			want += "s"
		}
		req := p.request(t.Context(), t, "GET", "/a%2Fb//c?d", nil)
		req.Header = http.Header{"Cookie": {"a=1; b=2"}, "User-Agent": {"test"}}
		equal(t, "HTTP/2", fetchAll(t, client, req).is(200, want).ProtoMajor == 2, p.front != "http")
		req.Method = "HEAD"
		equal(t, "length", fetchAll(t, client, req).is(200, "").ContentLength, int64(len(want)))
	})
}

func TestProxyTranslatesTrailersAndInterimResponses(t *testing.T) {
	eachPassage(t, func(t *testing.T, p passage) {
		client := p.open(t, echoWithTrailers)
		for _, body := range []string{"small", strings.Repeat("large", 100_000)} {
			var hints string
			trace := &httptrace.ClientTrace{Got1xxResponse: func(status int, header textproto.MIMEHeader) error {
				hints = fmt.Sprint(status, header["Link"])
				return nil
			}}
			req := p.request(httptrace.WithClientTrace(t.Context(), trace), t, "POST", "/", io.MultiReader(strings.NewReader(body)))
			req.Trailer = http.Header{"X-Sum": {"42"}}
			equal(t, "trailers", fmt.Sprint(fetchAll(t, client, req).is(200, body).Trailer), "map[X-Sum:[42] X-Unannounced:[too]]")
			equal(t, "hints", hints, "103 [</a.css>]")
		}
	})
}

func TestProxyTranslatesAConversation(t *testing.T) {
	eachPassage(t, func(t *testing.T, p passage) {
		body, send := io.Pipe()
		defer send.Close()
		req := p.request(t.Context(), t, "POST", "/", body)
		req.Trailer = http.Header{"X-Sum": {"late"}}
		resp, err := p.open(t, echoAtOnce).Do(req)
		must(t, err)
		defer resp.Body.Close()
		for _, word := range []string{"one", "two"} {
			io.WriteString(send, word)
			expectText(t, resp.Body, word)
		}
		send.Close()
		_, err = io.ReadAll(resp.Body)
		must(t, err)
		equal(t, "trailer", resp.Trailer.Get("X-Sum"), "late")
	})
}

func TestProxyTranslatesACancellation(t *testing.T) {
	eachPassage(t, func(t *testing.T, p passage) {
		arrived, cancelled := make(chan struct{}, 1), make(chan struct{}, 1)
		client := p.open(t, stall(arrived, cancelled))
		for _, target := range []string{"/", "/stream"} {
			ctx, cancel := context.WithCancel(t.Context())
			go client.Do(p.request(ctx, t, "GET", target, nil)) //nolint:errcheck // it is cancelled
			receive(t, arrived)
			cancel()
			receive(t, cancelled)
		}
	})
}

func TestProxyTranslatesAResponseThatIsCutShort(t *testing.T) {
	t.Parallel()
	for _, p := range []passage{{"http", "h2c"}, {"h2c", "http"}} {
		seen := make(chan struct{})
		client, log := p.openLogged(t, func(w http.ResponseWriter, _ *http.Request) {
			io.WriteString(w, "part")
			w.(http.Flusher).Flush()
			<-seen
			panic(http.ErrAbortHandler)
		})
		resp, err := client.Do(p.request(t.Context(), t, "GET", "/", nil))
		close(seen)
		must(t, err)
		if _, err := io.ReadAll(resp.Body); err == nil {
			t.Errorf("%v: the response passed for whole", p)
		}
		log.await(t, "backend "+p.back)
	}
}

// A tap gives zeros until it is shut, and counts them.
type tap struct {
	given atomic.Int64
	shut  atomic.Bool
}

func (z *tap) Read(p []byte) (int, error) {
	if z.shut.Load() {
		return 0, io.EOF
	}
	clear(p)
	z.given.Add(int64(len(p)))
	return len(p), nil
}

// drainLate leaves the other end of the tap unread until the flow stops, which it must, and then takes all.
func (z *tap) drainLate(t *testing.T, end io.Reader) {
	const socketBuffers = 64 << 20 // more than those on the way can hold
	for before := int64(0); ; time.Sleep(50 * time.Millisecond) {
		given := z.given.Load()
		if given > socketBuffers {
			t.Errorf("%d bytes were taken from the sender while none was read", given)
			break
		}
		if given > 0 && given == before {
			break
		}
		before = given
	}
	z.shut.Store(true)
	if n, err := io.Copy(io.Discard, end); n != z.given.Load() || err != nil {
		t.Errorf("%d of %d bytes arrived: %v", n, z.given.Load(), err)
	}
}

func TestProxyGoesAtTheReadersPace(t *testing.T) {
	eachPassage(t, func(t *testing.T, p passage) {
		var up, down tap
		client := p.open(t, func(w http.ResponseWriter, r *http.Request) {
			up.drainLate(t, r.Body)
			io.Copy(w, &down)
		})
		resp, err := client.Do(p.request(t.Context(), t, "POST", "/", &up))
		must(t, err)
		defer resp.Body.Close()
		down.drainLate(t, resp.Body)
	})
}

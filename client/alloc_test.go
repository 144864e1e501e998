//go:build !race && !briskdebug

package client

import (
	"bytes"
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/brisk/brisk/internal/wire/http2"
	"github.com/brisk/brisk/message"
)

// frugal answers requests that end in an empty line, without allocating.
func frugal(p *peer) {
	buf, response := make([]byte, 64<<10), []byte(typicalResponse)
	for n, err := p.Read(buf); err == nil; n, err = p.Read(buf) {
		if bytes.HasSuffix(buf[:n], []byte("\r\n\r\n")) {
			p.Write(response)
		}
	}
}

func TestCallsAllocateNothing(t *testing.T) {
	for _, w := range []wire{overTCP, inMemory} {
		h := w.serve(t, frugal)
		h.ReadTimeout, h.WriteTimeout = time.Minute, time.Minute
		c, p, lb := clientOf(t, h), pipelineOf(t, h), &LBClient{Timeout: time.Minute, Clients: []BalancingClient{h}}
		wrapped := clientOf(t, h)
		wrapped.Transport = transportFunc(DefaultTransport.RoundTrip)
		url, dst, upload := "http://"+h.Addr+"/a?b=c", make([]byte, 100), append(make([]byte, 20<<10), "\r\n\r\n"...)
		var req message.Request
		var resp message.Response
		for name, call := range map[string]func() error{
			"Do":         func() error { return c.Do(&req, &resp) },
			"nil":        func() error { return c.Do(&req, nil) },
			"DoTimeout":  func() error { return h.DoTimeout(&req, &resp, time.Minute) },
			"DoContext":  func() error { return c.DoContext(context.Background(), &req, &resp) },
			"Transport":  func() error { return wrapped.DoTimeout(&req, &resp, time.Minute) },
			"balanced":   func() error { return lb.Do(&req, &resp) },
			"pipelined":  func() error { return p.DoTimeout(&req, &resp, time.Minute) },
			"GetTimeout": func() error { _, _, err := c.GetTimeout(dst, url, time.Minute); return err },
			"body": func() error {
				req.SetBodyRaw(upload)
				return c.Do(&req, &resp)
			},
		} {
			allocations := testing.AllocsPerRun(200, func() {
				req.Reset()
				req.SetRequestURI(url)
				wantErr(t, call(), nil)
			})
			want(t, name+" over "+string(w), allocations, 0)
		}
	}
}

func TestIdleConnectionsHaveNoGoroutines(t *testing.T) {
	h := &HostClient{Dial: dialCanned(typicalResponse)}
	defer h.CloseIdleConnections()
	before := runtime.NumGoroutine()
	fill(t, h, 100)
	for range 100 {
		wantErr(t, h.DoTimeout(h.request("GET", "/"), nil, time.Minute), nil)
	}
	if more := runtime.NumGoroutine() - before; more > 2 { // a timer may be ringing
		t.Errorf("%d more goroutines", more)
	}
}

// frugalHTTP2 answers each request that ends, without allocating.
func frugalHTTP2(p *peer) {
	const settings, grant = "\x00\x00\x00\x04\x00\x00\x00\x00\x00", "\x00\x00\x04\x08\x00\x00\x00\x00\x00\x70\x00\x00\x00"
	p.in.Discard(len(http2.Preface))
	p.say(settings + grant)
	response := []byte("\x00\x00\x01\x01\x04....\x88\x00\x00\x02\x00\x01....hi")
	for frame, err := p.in.Peek(9); err == nil; frame, err = p.in.Peek(9) {
		if frame[3] <= 1 && frame[4]&1 != 0 {
			copy(response[5:], frame[5:])
			copy(response[15:], frame[5:])
			p.Write(response)
		}
		p.in.Discard(9 + int(frame[1])<<8 + int(frame[2]))
	}
}

func TestHTTP2CallsAllocateNothing(t *testing.T) {
	h := overTCP.serve(t, frugalHTTP2)
	h.H2C, h.ReadTimeout, h.WriteTimeout = true, time.Minute, time.Minute
	req, resp, upload := h.request("POST", "/a?b=c"), new(message.Response), make([]byte, 20<<10)
	for name, call := range map[string]func() error{
		"Do":        func() error { return h.Do(req, resp) },
		"DoTimeout": func() error { return h.DoTimeout(req, resp, time.Minute) },
		"DoContext": func() error { return h.DoContext(t.Context(), req, resp) },
	} {
		for _, body := range [][]byte{nil, upload} {
			req.SetBodyRaw(body)
			want(t, name, testing.AllocsPerRun(200, func() { wantErr(t, call(), nil) }), 0)
			want(t, "body", string(resp.Body()), "hi")
		}
	}
}

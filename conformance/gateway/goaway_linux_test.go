package gateway

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
)

func TestEachPostArrivesOnceAtABackendThatSendsGoAway(t *testing.T) {
	const posts, perConn, callers = 10_000, 100, 64
	type countKey struct{}
	body := bytes.Repeat([]byte("0123456789"), 2<<10)
	deliveries := make([]atomic.Int32, posts)
	var conns atomic.Int32

	backend := &http.Server{
		Protocols: new(http.Protocols),
		ConnContext: func(ctx context.Context, _ net.Conn) context.Context {
			conns.Add(1)
			return context.WithValue(ctx, countKey{}, new(atomic.Int32))
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			n, _ := strconv.Atoi(r.URL.Path[1:])
			deliveries[n].Add(1)
			if r.Context().Value(countKey{}).(*atomic.Int32).Add(1) == perConn {
				w.Header().Set("Connection", "close") // net/http sends GOAWAY for it
			}
			if got, _ := io.ReadAll(r.Body); !bytes.Equal(got, body) {
				w.WriteHeader(http.StatusBadRequest)
			}
		}),
	}
	backend.Protocols.SetUnencryptedHTTP2(true)
	ln := listen(t)
	go backend.Serve(ln)
	defer backend.Close()

	gateway := start(t, "h2c://"+ln.Addr().String())
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers}, Timeout: patience}
	defer client.CloseIdleConnections()
	var next, failures atomic.Int32
	var running sync.WaitGroup
	for range callers {
		running.Go(func() {
			for n := int(next.Add(1) - 1); n < posts; n = int(next.Add(1) - 1) {
				var content io.Reader = bytes.NewReader(body)
				if n%2 == 1 {
					content = io.MultiReader(content) // which hides its length
				}
				resp, err := client.Post("http://"+gateway.addr+"/"+strconv.Itoa(n), "text/plain", content)
				if err == nil {
					io.Copy(io.Discard, resp.Body)
					resp.Body.Close()
				}
				if err != nil || resp.StatusCode != http.StatusOK {
					failures.Add(1)
				}
			}
		})
	}
	running.Wait()

	counts := map[int32]int{}
	for n := range deliveries {
		counts[deliveries[n].Load()]++
	}
	t.Logf("%d failures on %d connections; requests by number of deliveries: %v", failures.Load(), conns.Load(), counts)
	if failures.Load() > 0 || counts[1] != posts || conns.Load() < posts/(perConn+callers) {
		t.Fail()
	}
}

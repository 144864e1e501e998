package gateway

import (
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

// A pattern repeats random bytes, with a period that no buffer's size divides.
type pattern struct {
	bytes []byte
	at    int
}

func newPattern() *pattern {
	p := &pattern{bytes: make([]byte, 1_000_003)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(p.bytes) // it never fails
	return p
}

func (p *pattern) Read(into []byte) (int, error) {
	n := copy(into, p.bytes[p.at:])
	p.at = (p.at + n) % len(p.bytes)
	return n, nil
}

func TestTwoGigabytesEachWayInLittleMemory(t *testing.T) {
	const size, mostMemory = 2 << 30, 32_000_000
	gateway := start(t, start(t, "echo").addr)
	sent, received := crc32.NewIEEE(), crc32.NewIEEE()
	client := &http.Client{Transport: new(http.Transport), Timeout: patience}
	resp, err := client.Post("http://"+gateway.addr, "application/octet-stream", io.TeeReader(io.LimitReader(newPattern(), size), sent))
	must(t, err)
	defer resp.Body.Close()
	n, err := io.Copy(received, resp.Body)
	must(t, err)
	if n != size || received.Sum32() != sent.Sum32() {
		t.Errorf("%d bytes came back, with checksum %x for %x", n, received.Sum32(), sent.Sum32())
	}
	peak := gateway.peakMemory(t)
	if t.Logf("the proxy's peak resident memory: %.1f MB", float64(peak)/1e6); peak >= mostMemory {
		t.Errorf("want under %d bytes", mostMemory)
	}
}

func TestNoIdempotentRequestFailsWhenABackendIsKilled(t *testing.T) {
	victim := start(t, "echo")
	client := &brisk.HostClient{Addr: start(t, victim.addr+" "+start(t, "echo").addr).addr, MaxIdemponentCallAttempts: 1}
	defer client.CloseIdleConnections()
	var served, servedByVictim atomic.Int64
	var stop atomic.Bool
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop.Store(true)
	for i := range 64 {
		callers.Go(func() {
			var req brisk.Request
			var resp brisk.Response
			req.SetRequestURI("http://example.test/")
			if i%2 == 1 {
				req.Header.SetMethod(brisk.MethodPut)
				req.SetBodyString(fmt.Sprint("from caller ", i))
			}
			for ; !stop.Load(); served.Add(1) {
				if err := client.DoTimeout(&req, &resp, patience); err != nil || resp.StatusCode() != 200 || string(resp.Body()) != string(req.Body()) {
					t.Errorf("got %d %q, %v", resp.StatusCode(), resp.Body(), err)
					return
				}
				if string(resp.Header.Peek("Pid")) == fmt.Sprint(victim.Pid) {
					servedByVictim.Add(1)
				}
			}
		})
	}
	awaitCount(t, &servedByVictim, 5000)
	must(t, victim.Kill())
	awaitCount(t, &served, served.Load()+10_000)
	t.Logf("%d requests", served.Load())
}

func awaitCount(t *testing.T, count *atomic.Int64, goal int64) {
	for end := time.Now().Add(patience); count.Load() < goal; time.Sleep(time.Millisecond) {
		if t.Failed() || time.Now().After(end) {
			t.Fatalf("got to %d of %d requests", count.Load(), goal)
		}
	}
}

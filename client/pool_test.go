package client

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// fill leaves n idle connections in the pool, and returns them, oldest first.
func fill(t *testing.T, h *HostClient, n int) (conns []*conn) {
	for range n {
		cc, err := h.AcquireConn(0, false)
		if err != nil {
			t.Fatal(err)
		}
		conns = append(conns, cc)
	}
	for _, cc := range conns {
		h.ReleaseConn(cc)
	}
	return conns
}

func TestWaitersAreServedInTheOrderTheyCame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var order string
		h := inMemory.serve(t, answering(func(r *http.Request, _ string) string {
			time.Sleep(time.Second)
			mu.Lock()
			defer mu.Unlock()
			if order += r.URL.Path; r.URL.Path == "/2" {
				return "HTTP/1.1 204 X\r\nConnection: close\r\n\r\n" // the next in line gets an empty slot
			}
			return ok("")
		}))
		h.MaxConns, h.MaxConnWaitTimeout = 1, time.Minute
		var wg sync.WaitGroup
		for i := range 6 {
			wg.Go(func() { wantErr(t, h.Do(h.request("GET", fmt.Sprint("/", i)), nil), nil) })
			synctest.Wait()
		}
		want(t, "pending", h.PendingRequests(), 6)
		want(t, "stats", h.PoolStats(), PoolStats{Open: 1, Waiting: 5, Dials: 1, Waits: 5})
		wg.Wait()
		want(t, "order", order, "/0/1/2/3/4/5")
		want(t, "stats", h.PoolStats(), PoolStats{Open: 1, Idle: 1, Dials: 2, Reuses: 4, Waits: 5})
	})
}

func TestFullPoolRefusesOrWaitsAsConfigured(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := inMemory.serve(t, echoPath)
		h.MaxConns = 1
		held, _ := h.AcquireConn(0, false)
		wantErr(t, h.Do(h.request("GET", "/"), nil), ErrNoFreeConns)

		h.MaxConnWaitTimeout = time.Second
		start := time.Now()
		wantErr(t, h.Do(h.request("GET", "/"), nil), ErrNoFreeConns)
		want(t, "wait", time.Since(start), time.Second)

		time.AfterFunc(time.Millisecond, func() { h.SetMaxConns(2) })
		mustDo(t, h, h.request("GET", "/"))
		h.SetMaxConns(1)
		h.ReleaseConn(held)
		want(t, "connections", h.ConnsCount(), 1)
	})
}

func TestStrategyPicksTheOldestOrTheNewest(t *testing.T) {
	for strategy, index := range map[ConnPoolStrategyType]int{FIFO: 0, LIFO: 2} {
		synctest.Test(t, func(t *testing.T) {
			h := inMemory.serve(t, echoPath)
			h.ConnPoolStrategy = strategy
			conns := fill(t, h, 3)
			cc, _ := h.AcquireConn(0, true)
			want(t, "connection", cc, conns[index])
			h.ReleaseConn(cc)
			want(t, "left", h.ConnsCount(), 2)
			h.ConnPoolStrategy = 7
			wantErr(t, h.Do(h.request("GET", "/"), nil), ErrConnPoolStrategyNotImpl)
		})
	}
}

func TestConnectionsExpireByIdlenessAndByAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := inMemory.serve(t, answering(func(r *http.Request, _ string) string { return ok(fmt.Sprint(r.Close)) }))
		h.ConnPoolStrategy, h.MaxConnDuration = LIFO, 11*time.Second
		fill(t, h, 3)
		req := h.request("GET", "/")
		time.Sleep(6 * time.Second)
		wantBody(t, h, req, "false")
		want(t, "last use", time.Since(h.LastUseTime()) < time.Second, true)
		time.Sleep(6 * time.Second)
		want(t, "after the spare ones expired", h.ConnsCount(), 1)
		wantBody(t, h, req, "true")
		want(t, "after the last request", h.ConnsCount(), 0)
		want(t, "the request was changed", req.ConnectionClose(), false)
	})
}

func TestHostsThatWereCalledOnceAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, configured := clientOf(t, inMemory.serve(t, echoPath)), 0
		refused := errors.New("refused")
		c.ConfigureClient = func(h *HostClient) error {
			if configured++; h.Addr == "bad.test:80" {
				return refused
			}
			return nil
		}
		wantErr(t, c.Do(newRequest("GET", "http://bad.test/"), nil), refused)
		for i := range 200 {
			wantBody(t, c, newRequest("GET", fmt.Sprintf("http://h%d.test/a", i/2)), "/a")
		}
		want(t, "configured", configured, 101)
		want(t, "idle", c.IdleConnsCount(), 100)
		time.Sleep(2*DefaultMaxIdleConnDuration + time.Second)
		want(t, "stats", c.PoolStats(), PoolStats{Dials: 100, Reuses: 100})
		want(t, "nothing is left", c.hosts.all == nil && c.hosts.sweeper == nil && c.hosts.newest.Load() == nil, true)
		wantBody(t, c, newRequest("GET", "http://h99.test/a"), "/a")
		want(t, "connections", c.ConnsCount(), 1)
	})
}

func TestTimersComeBackFromThePoolUnfired(t *testing.T) {
	fired := AcquireTimer(0)
	<-fired.C
	fired.Reset(0)
	ReleaseTimer(fired)
	timer := AcquireTimer(time.Hour)
	defer ReleaseTimer(timer)
	select {
	case <-timer.C:
		t.Error("fired")
	default:
	}
}

func TestTimersKeepToTheClockOfTheirBubble(t *testing.T) {
	use := func(timeout time.Duration) {
		timer := AcquireTimer(timeout)
		<-timer.C
		ReleaseTimer(timer)
	}
	for range 2 {
		use(0)
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			use(time.Second)
			want(t, "time passed", time.Since(start), time.Second)
		})
	}
}

package exchange_test

import (
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/internal/exchange"
)

func TestUploadsStayWithinTheBudgetAndEachEnds(t *testing.T) {
	const budget, largest = 2 << 20, 512 << 10
	piece := strings.Repeat("x", 32<<10)
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			conn, _ := newConn(func(*exchange.Exchange) {}, func(c *config) { c.MaxBufferedBytes, c.Rejected = budget, nil })
			var uploads sync.WaitGroup
			var all []*memory
			for range 40 {
				m, pieces, gap := newMemory(conn, 1), 1+random.IntN(largest/len(piece)), time.Duration(random.IntN(300))*time.Millisecond
				posts([]int{-1, pieces * len(piece)}[random.IntN(2)])(m)
				all = append(all, m)
				uploads.Go(func() {
					for range pieces {
						time.Sleep(gap)
						m.upload <- piece
						if used := conn.Config.Budget.Used(); used > budget+2*largest+40*exchange.WaitCost {
							t.Errorf("seed %d: %d bytes are in use", seed, used)
						}
					}
					close(m.upload)
				})
				uploads.Go(func() { _ = m.serve(conn) })
			}
			uploads.Wait()
			complete := 0
			for _, m := range all {
				if m.status == 200 {
					complete++
				} else if m.status != 503 {
					t.Errorf("seed %d: status %d", seed, m.status)
				}
			}
			refused, used := int(conn.Config.Count.RejectedMemory.Load()), conn.Config.Budget.Used()
			if complete < 10 || complete+refused != len(all) || used != 0 {
				t.Errorf("seed %d: %d are complete and %d refused, and %d bytes in use", seed, complete, refused, used)
			}
		})
	}
}

func TestDefaultBudget(t *testing.T) {
	for _, c := range []struct{ memoryLimit, maxBody, want int }{
		{1<<63 - 1, 4 << 20, 1 << 30},
		{1 << 40, 4 << 20, 1 << 39},
		{1<<63 - 1, 3 << 30, 6 << 30},
	} {
		before := debug.SetMemoryLimit(int64(c.memoryLimit))
		conn, _ := newConn(nil, func(cfg *config) { cfg.MaxBodyBytes = c.maxBody })
		debug.SetMemoryLimit(before)
		synctest.Test(t, func(t *testing.T) {
			if a := (exchange.Account{Budget: &conn.Config.Budget}); !a.Charge(c.want) || a.Charge(1) {
				t.Errorf("%+v: that is not the limit", c)
			}
		})
	}
}

func TestOnlyALastingQueueIsShed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, _ := newConn(func(*exchange.Exchange) { time.Sleep(2 * time.Millisecond) }, func(c *config) {
			c.MaxQueueWait = 50 * time.Millisecond
			c.IsProbe = func(x *exchange.Exchange) bool { return x.HasPath([]string{"/livez"}) }
		})
		// burst returns how many of n requests that arrive together are served.
		burst := func(n int, target string) (served int) {
			arrived := time.Now()
			for range n {
				m := newMemory(conn, 1)
				m.X.Request.SetRequestURI(target)
				m.Waited = time.Since(arrived)
				if _ = m.serve(conn); m.status == 200 {
					served++
				}
			}
			return served
		}
		for _, c := range []struct {
			pause     time.Duration
			n, served int
			target    string
		}{
			{0, 70, 70, "/"},                // late for less than 100 ms
			{time.Second, 500, 76, "/"},     // late for longer
			{0, 500, 26, "/"},               // the overload goes on
			{0, 500, 500, "/livez?verbose"}, // a probe
			{time.Second, 70, 70, "/"},      // it is over
		} {
			time.Sleep(c.pause)
			if served := burst(c.n, c.target); served != c.served {
				t.Errorf("%+v: %d were served", c, served)
			}
		}
	})
}

package prefork

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

func TestExactly100OfALimitOf100GetThrough(t *testing.T) {
	eachMode(t, func(t *testing.T, p program) {
		p.Workers = 4
		s := start(t, p)
		var admitted, refused atomic.Int32
		var clients sync.WaitGroup
		for _, c := range s.connectToAll() {
			clients.Go(func() {
				for range 100 {
					if answer, _ := c.get("/limit"); answer == "true" {
						admitted.Add(1)
					} else if answer == "Too Many Requests" {
						refused.Add(1)
					}
				}
			})
		}
		if clients.Wait(); admitted.Load() != 100 || refused.Load() != 300 {
			t.Errorf("%d got through, and %d were refused", admitted.Load(), refused.Load())
		}
	})
}

func TestReadsStayWholeWhileWritersAreKilled(t *testing.T) {
	eachMode(t, func(t *testing.T, p program) {
		p.Workers = 3
		s := start(t, p)
		writing := map[string]bool{}
		for range 12 { // three times the spare cells, so those of the dead must be taken back
			clients := s.connectToAll()
			for pid, c := range clients {
				if !writing[pid] {
					writing[pid] = must(c.get("/write")) == pid
				}
			}
			s.until("every key to be written", func() bool {
				read := s.get("/read")
				if read == "torn" {
					t.Fatal("a value was torn")
				}
				return read == "28 whole"
			})
			victim := slices.Collect(maps.Keys(clients))[rand.N(len(clients))]
			s.signalWorker(victim, syscall.SIGSTOP)
			for pid, c := range clients {
				if pid != victim && must(c.get("/read")) != "28 whole" {
					t.Fatal("a value was torn or lost beside a stopped writer")
				}
			}
			s.kill(victim)
			s.expect("/read", "28 whole")
		}
		s.expect("/take", "true") // a write still finds a cell
	})
}

func TestStateSurvivesAReloadUnlessItsLayoutChanges(t *testing.T) {
	t.Parallel()
	s := start(t, program{Workers: 1})
	reloads := 0
	reload := func() {
		s.reload()
		reloads++
		s.await("worker returned", reloads)
	}
	for range 100 {
		s.get("/take")
	}
	s.expect("/count", "1")
	reload()
	s.expect("/take", "false")
	s.kill(s.get("/"))
	s.expect("/take", "false")

	s.deployRelease("two")
	reload()
	s.expect("/take", "true")
	s.expect("/count", "2")
	if said := s.await("starts empty", 1); len(said) != 1 || !strings.Contains(said[0], "65539 bytes") {
		t.Errorf("the log says %q", said)
	}
}

func TestStatsAreSummedOverPresentAndPastWorkers(t *testing.T) {
	t.Parallel()
	s := start(t, program{Workers: 3})
	for range 30 {
		s.get("/")
	}
	s.reload()
	s.await("worker returned", 3)
	var c *client
	for range 30 {
		c = must(s.dial())
		defer c.Close()
		must(c.get("/"))
	}
	s.until("60 connections in all, 30 of them open", func() bool { return must(c.get("/stats")) == fmt.Sprint(60, 30) })
}

//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// workerYouth is longer than a worker must live for its death to count as no failure to start.
const workerYouth = 1200 * time.Millisecond

// chaos reloads the prefork server and kills its workers, one thing at a time.
type chaos struct {
	master int
	ledger *ledger
	fail   func(error)

	mu             sync.Mutex
	workers        []int // the newest last
	victim         int
	reloads, kills int // as the master has confirmed them
}

// heard takes the master's reports. Any that chaos has not caused, such as of a crash or a freeze, is a failure.
func (c *chaos) heard(r report) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case r.Spawned != 0:
		c.workers = append(c.workers, r.Spawned)
	case strings.Contains(r.Logged, "reloaded"):
		c.reloads++
	case strings.Contains(r.Logged, fmt.Sprintf("(pid %d)", c.victim)) && strings.HasSuffix(r.Logged, "signal: killed"):
		c.kills++
	default:
		c.fail(errors.New(r.Logged))
	}
}

// status returns the workers that the master has not yet reaped, and the counts.
func (c *chaos) status() (workers []int, reloads, kills int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.workers = slices.DeleteFunc(c.workers, func(pid int) bool { return syscall.Kill(pid, 0) != nil })
	return slices.Clone(c.workers), c.reloads, c.kills
}

// run kills and reloads at least once each, and goes on while there is time for more.
func (c *chaos) run(ctx context.Context, until time.Time) error {
	for {
		began := time.Now()
		for _, step := range []func(context.Context) error{c.kill, c.reload} {
			if err := sleep(ctx, workerYouth+rand.N(workerYouth/2)); err != nil {
				return err
			}
			if err := step(ctx); err != nil {
				return err
			}
		}
		if time.Until(until) < time.Since(began) {
			return nil
		}
	}
}

func (c *chaos) reload(ctx context.Context) error {
	_, before, _ := c.status()
	c.ledger.beginReload()
	defer c.ledger.endReload()
	if err := syscall.Kill(c.master, syscall.SIGHUP); err != nil {
		return err
	}
	return await(ctx, "a reload, and the old workers' exit", func() bool {
		workers, reloads, _ := c.status()
		return reloads > before && len(workers) == preforkWorkers
	})
}

// kill stops a worker first, to learn exactly which connections die with it.
func (c *chaos) kill(ctx context.Context) error {
	workers, _, before := c.status()
	if len(workers) != preforkWorkers {
		return fmt.Errorf("prefork has the workers %v", workers)
	}
	victim := oneOf(workers...)
	c.mu.Lock()
	c.victim = victim
	c.mu.Unlock()

	if err := syscall.Kill(victim, syscall.SIGSTOP); err != nil {
		return err
	}
	stopErr := await(ctx, "a worker to stop", func() bool { return isStopped(victim) })
	ports, err := peerPorts(victim, preforkTarget.port)
	c.ledger.condemn(ports)
	defer c.ledger.endKill()
	if err := errors.Join(stopErr, err, syscall.Kill(victim, syscall.SIGKILL)); err != nil {
		return err
	}
	return await(ctx, "a killed worker's replacement", func() bool {
		workers, _, kills := c.status()
		return kills > before && len(workers) == preforkWorkers
	})
}

func await(ctx context.Context, what string, done func() bool) error {
	for began := time.Now(); !done(); {
		if time.Since(began) > patience {
			return fmt.Errorf("waited %v for %s", patience, what)
		}
		if err := sleep(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

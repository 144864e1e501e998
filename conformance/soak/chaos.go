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

// drainHold is how long streams stay open on workers that drain. It is longer than these keep an idle connection.
const drainHold = 3500 * time.Millisecond

// chaos reloads the prefork server and kills its workers, one thing at a time.
type chaos struct {
	master      int
	traffic     *traffic
	dir         string
	brokenKills int // those with a broken key; only the goroutine of run uses it

	mu             sync.Mutex // guards the fields below
	workers        []int      // the newest last
	victim         int
	reloads, kills int  // as the master has confirmed them
	starts         int  // of workers that loaded their certificate
	keyBroken      bool // from then until a replacement has loaded it
	retries        int  // that the master has announced since the key was broken
}

// heard takes the master's reports. Any that chaos has not caused, such as of a crash or a freeze, is a failure.
func (c *chaos) heard(r report) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case r.Spawned != 0:
		c.workers = append(c.workers, r.Spawned)
	case r.Serving != 0:
		c.starts++
	case c.keyBroken && strings.Contains(r.Logged, "the others go on serving"):
		c.retries++
	case c.keyBroken && (strings.Contains(r.Logged, preforkKeyFile) || strings.HasSuffix(r.Logged, "exit status 1")):
	case strings.Contains(r.Logged, "reloaded"):
		c.reloads++
	case strings.Contains(r.Logged, fmt.Sprintf("(pid %d)", c.victim)) && strings.HasSuffix(r.Logged, "signal: killed"):
		c.kills++
	default:
		c.traffic.fail(errors.New(r.Logged))
	}
}

// status returns the workers that the master has not yet reaped, and the counts.
func (c *chaos) status() (workers []int, reloads, kills int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.workers = slices.DeleteFunc(c.workers, func(pid int) bool { return syscall.Kill(pid, 0) != nil })
	return slices.Clone(c.workers), c.reloads, c.kills
}

// run takes each step at least once, and goes on while there is time for more.
func (c *chaos) run(ctx context.Context, until time.Time) error {
	for {
		began := time.Now()
		for _, step := range []func(context.Context) error{c.kill, c.reload, c.killWithBrokenKey} {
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

func (c *chaos) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

func (c *chaos) reload(ctx context.Context) error {
	_, before, _ := c.status()
	finish := sync.OnceFunc(c.traffic.holdOpen())
	defer finish()
	c.traffic.ledger.beginReload()
	defer c.traffic.ledger.endReload()
	if err := syscall.Kill(c.master, syscall.SIGHUP); err != nil {
		return err
	}
	if err := await(ctx, "a reload", func() bool { _, reloads, _ := c.status(); return reloads > before }); err != nil {
		return err
	}
	if err := sleep(ctx, drainHold); err != nil {
		return err
	}
	finish()
	return await(ctx, "the old workers' exit", func() bool {
		workers, _, _ := c.status()
		return len(workers) == preforkWorkers
	})
}

func (c *chaos) kill(ctx context.Context) error {
	return c.killAnd(ctx, func() error { return nil })
}

// killWithBrokenKey lets replacements fail past RecoverThreshold. The other worker must go on serving meanwhile.
func (c *chaos) killWithBrokenKey(ctx context.Context) error {
	c.locked(func() { c.keyBroken, c.retries = true, 0 })
	defer c.locked(func() { c.keyBroken = false })
	repair, err := breakPreforkKey(c.dir)
	if err != nil {
		return err
	}
	return c.killAnd(ctx, func() error {
		err := await(ctx, "replacements to fail", func() (failed bool) {
			c.locked(func() { failed = c.retries >= 2 })
			return failed
		})
		c.traffic.attempt(kinds[0], preforkTarget, pipeline) // on a new connection
		c.brokenKills++
		return errors.Join(err, repair())
	})
}

// killAnd kills a worker, calls meanwhile, and waits for the replacement.
// It stops the worker first, to learn exactly which connections die with it.
func (c *chaos) killAnd(ctx context.Context, meanwhile func() error) error {
	workers, _, before := c.status()
	if len(workers) != preforkWorkers {
		return fmt.Errorf("prefork has the workers %v", workers)
	}
	victim := oneOf(workers...)
	var starts int
	c.locked(func() { c.victim, starts = victim, c.starts })

	if err := syscall.Kill(victim, syscall.SIGSTOP); err != nil {
		return err
	}
	stopErr := await(ctx, "a worker to stop", func() bool { return isStopped(victim) })
	ports, err := peerPorts(victim, preforkTarget.port)
	c.traffic.ledger.condemn(ports)
	defer c.traffic.ledger.endKill()
	if err := errors.Join(stopErr, err, syscall.Kill(victim, syscall.SIGKILL)); err != nil {
		return err
	}
	if err := meanwhile(); err != nil {
		return err
	}
	return await(ctx, "a killed worker's replacement", func() (started bool) {
		c.locked(func() { started = c.starts > starts })
		workers, _, kills := c.status()
		return started && kills > before && len(workers) == preforkWorkers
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

//go:build linux

package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"sync"
	"time"

	"github.com/brisk/brisk"
)

const (
	// patience bounds every wait. Only a run that fails takes that long.
	patience = time.Minute
	// maxVisits is how many may be under way. A machine that cannot keep up gets fewer a second.
	maxVisits = 64
	// maxAttempts allows for a client whose whole pool was idle through a reload.
	maxAttempts = 2 * maxBatch
)

// traffic makes visits and judges them.
type traffic struct {
	ctx      context.Context // it ends with the run's first failure
	fail     func(error)
	patience time.Duration
	kinds    []*kind

	tls       *tls.Config
	clients   []client
	pipelines map[*target]*brisk.PipelineClient
	residents map[*target]*resident
	ledger    *ledger
	tally     *tally

	slots    chan struct{}
	underWay sync.WaitGroup
}

func newTraffic(ctx context.Context, fail func(error), kinds []*kind, config *tls.Config) *traffic {
	t := &traffic{
		ctx: ctx, fail: fail, patience: patience, kinds: kinds, tls: config,
		pipelines: map[*target]*brisk.PipelineClient{}, residents: map[*target]*resident{},
		ledger: newLedger(), tally: newTally(), slots: make(chan struct{}, maxVisits),
	}
	t.clients = newClients(t.ledger, config)
	for _, to := range targets {
		t.pipelines[to], t.residents[to] = newPipeline(to, config), new(resident)
	}
	return t
}

// warmUp makes every kind of visit to each of its targets, all at once, so that whatever starts on first use has started.
func (t *traffic) warmUp() {
	for _, k := range t.kinds {
		for _, to := range k.targets() {
			t.start(k, to)
		}
	}
	t.underWay.Wait()
}

// flow makes visits at the rate until stop is closed, and waits for the last.
func (t *traffic) flow(rate int, stop <-chan struct{}) {
	defer t.underWay.Wait()
	var deck []*kind
	for _, k := range t.kinds {
		for range k.weight {
			deck = append(deck, k)
		}
	}
	// Visits start in groups, so that a server finds several connections ready at once.
	const group = 4
	ticks := time.NewTicker(group * time.Second / time.Duration(rate))
	defer ticks.Stop()
	for {
		select {
		case <-stop:
			return
		case <-ticks.C:
			for range group {
				k := oneOf(deck...)
				t.start(k, k.someTarget())
			}
		}
	}
}

func (t *traffic) start(k *kind, to *target) {
	t.slots <- struct{}{}
	t.underWay.Go(func() {
		defer func() { <-t.slots }()
		if t.attempt(k, to, k.peer); t.ctx.Err() == nil {
			t.tally.visited(k)
		}
	})
}

// attempt makes a visit, again if the ledger says so, and fails the run on an error that nothing excuses.
func (t *traffic) attempt(k *kind, to *target, peer func(*visit) error) {
	for n := 1; t.ctx.Err() == nil; n++ {
		now := time.Now()
		ctx, cancel := context.WithDeadline(t.ctx, now.Add(t.patience))
		v := &visit{traffic: t, ctx: ctx, to: to, kind: k, began: now, quietSince: now}
		err := peer(v)
		cancel()
		took := time.Since(v.began)
		if took >= t.patience {
			err = wrong("lost: no end in %v (%v)", t.patience, err)
		}
		if err == nil {
			return
		}
		verdict := t.ledger.judge(v, err)
		if verdict == failed || n == maxAttempts {
			t.fail(fmt.Errorf("%s, by %s from port %d to (%v), after %v: %w", k, v.client, v.port, to, took.Round(time.Millisecond), err))
			return
		}
		if t.tally.judged(verdict); verdict == excused {
			return
		}
	}
}

// letGo drops what the driver keeps between visits, but for the residents.
func (t *traffic) letGo() {
	for _, c := range t.clients {
		c.closeIdle()
	}
	t.ledger.forget()
}

func (t *traffic) close() {
	t.letGo()
	for _, r := range t.residents {
		r.moveOut()
	}
}

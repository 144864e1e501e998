//go:build linux

package main

import "sync"

// A tally counts what the traffic has done. Read it while no visit is under way.
type tally struct {
	mu        sync.Mutex
	visits    map[*kind]int
	responses map[*kind]int // that were checked and right; a WebSocket message is one
	byClient  map[string]int
	byRole    map[string]int
	verdicts  map[verdict]int
}

func newTally() *tally {
	return &tally{
		visits: map[*kind]int{}, responses: map[*kind]int{},
		byClient: map[string]int{}, byRole: map[string]int{}, verdicts: map[verdict]int{},
	}
}

func (t *tally) visited(k *kind) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.visits[k]++
}

func (t *tally) responded(k *kind, client, role string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.responses[k]++
	t.byClient[client]++
	t.byRole[role]++
}

func (t *tally) judged(v verdict) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.verdicts[v]++
}

func (t *tally) totals() (responses, faults int) {
	for k, visits := range t.visits {
		if responses += t.responses[k]; k.fault {
			faults += visits
		}
	}
	return responses, faults
}

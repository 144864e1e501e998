package shm

import (
	"os"
	"slices"
	"sync"
)

// Owned holds the memory that this process made, for itself and for its workers.
var Owned Registry

// A Registry keeps regions alive while the processes that use them come and go. During a reload
// it may hold two layouts of a name, one for each generation of workers. Generations count from 1.
type Registry struct {
	mu      sync.Mutex
	entries []*entry
}

type entry struct {
	Spec
	file        *os.File
	first, last int  // the oldest and newest generation that asked for it
	mapped      bool // by this process, so the file must stay open: see Map
}

// Map maps a region into this process.
func (r *Registry) Map(spec Spec) (*Region, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e, _, err := r.find(spec, 0)
	if err != nil {
		return nil, err
	}
	e.mapped = true
	return Map(e.file, spec.Size)
}

// File returns a region's file, which stays the registry's, for a worker of the given generation.
// If it had to make the region although it holds the name, it also returns the layout that it held.
func (r *Registry) File(spec Spec, generation int) (file *os.File, other string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e, other, err := r.find(spec, generation)
	if err != nil {
		return nil, "", err
	}
	if e.file == nil {
		return nil, "", ErrUnsupported
	}
	return e.file, other, nil
}

func (r *Registry) find(spec Spec, generation int) (found *entry, other string, err error) {
	for _, e := range r.entries {
		if e.Spec == spec {
			e.first, e.last = min(e.first, generation), max(e.last, generation)
			return e, "", nil
		}
		if e.Name == spec.Name {
			other = e.Layout
		}
	}
	file, err := create(spec.Size)
	if err != nil {
		return nil, "", err
	}
	found = &entry{Spec: spec, file: file, first: generation, last: generation}
	r.entries = append(r.entries, found)
	return found, other, nil
}

// Settle is told which generation serves from now on. It forgets what only later, failed generations
// used, and every layout that was superseded, so that going back to an old binary revives no stale data.
func (r *Registry) Settle(generation int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	newest := map[string]int{}
	for _, e := range r.entries {
		if e.first <= generation {
			e.last = min(e.last, generation)
			newest[e.Name] = max(newest[e.Name], e.last)
		}
	}
	r.entries = slices.DeleteFunc(r.entries, func(e *entry) bool {
		stale := e.first > generation || e.last < newest[e.Name]
		if stale && !e.mapped {
			e.file.Close()
		}
		return stale
	})
}

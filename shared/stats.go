package shared

import (
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/preforkipc"
)

// Stats adds up the statistics of the servers in all workers, whether a worker or the master asks.
// Totals include workers that have gone, less up to a second's worth for one that crashed. A worker
// that takes over half a second to answer counts with its last report. Without prefork, Stats covers
// the servers of this process. One that stops stays in the totals, provided that it was accepting
// connections at an earlier call, so totals never fall. It works on Windows too.
func Stats() (brisk.Stats, error) {
	m, err := master()
	if err != nil {
		return brisk.Stats{}, err
	}
	if m == nil {
		return brisk.Stats(preforkipc.Sum().Stats()), nil
	}
	sum, err := m.Sum()
	return brisk.Stats(sum.Stats()), err
}

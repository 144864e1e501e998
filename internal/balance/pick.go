package balance

import (
	"math"
	"slices"
)

// MaxWeight is the greatest Health.Weight.
const MaxWeight = 1000

// round is the virtual time in which each backend is picked as often as its weight says.
// Every weight up to 16 divides it, so their rotations are exact.
const round = 720720

// A Backend is a pointer to a struct that embeds Health.
type Backend interface {
	comparable
	health() *Health
}

// Pick returns the backend with the least load for its weight that is not among tried, or the zero value.
// Equals are picked in rotation, each as often as its weight says, and ejected ones only if there is no other.
func Pick[B Backend](all, tried []B, loadOf func(B) int) B {
	best := pick(all, tried, func(b B) float64 { return float64(loadOf(b)) })
	if none := *new(B); best != none && len(all) > 1 {
		// A backend that was left out rejoins at the present, so that it gets no burst.
		now := best.health().due()
		for _, b := range all {
			if picked := b.health().picked.Load(); isBefore(now, picked) {
				now = picked
			}
		}
		best.health().picked.Store(now)
	}
	return best
}

// PickByKey is Pick that always gives a key, which comes from Hash, to the same backend. It is rendezvous hashing:
// each key ranks the backends by their IDs, so the loss of one moves only the keys that had it first.
func PickByKey[B Backend](all, tried []B, key uint64) B {
	return pick(all, tried, func(b B) float64 {
		uniform := (float64(mix(key^b.health().ID)>>12) + 0.5) / (1 << 52)
		return -math.Log(uniform) // exponential, so dividing by the weight wins a share in proportion
	})
}

// pick returns the backend with the least cost for its weight.
func pick[B Backend](all, tried []B, costOf func(B) float64) B {
	for {
		var best B
		var bestRank rank
		found := false
		for _, b := range all {
			if slices.Contains(tried, b) {
				continue
			}
			h := b.health()
			r := rank{h.Disabled.Load() || h.Ejected(), costOf(b) / float64(h.weight()), h.due()}
			if !found || r.beats(bestRank) {
				best, bestRank, found = b, r, true
			}
		}
		if !found || bestRank.out || best.health().admit() {
			return best
		}
	}
}

// A rank orders backends by its fields in turn.
type rank struct {
	out  bool
	cost float64
	due  int64
}

func (r rank) beats(other rank) bool {
	switch {
	case r.out != other.out:
		return other.out
	case r.cost != other.cost:
		return r.cost < other.cost
	}
	return isBefore(r.due, other.due)
}

func (h *Health) weight() int32 { return max(h.Weight, 1) }

// due returns the virtual time of the backend's next place in the rotation.
func (h *Health) due() int64 { return h.picked.Load() + int64(round/h.weight()) }

// isBefore compares virtual times, which may wrap around.
func isBefore(a, b int64) bool { return a-b < 0 }

// Hash makes a key or an ID. It is FNV-1a with no seed, so that all processes and releases agree on a key's backend.
func Hash(text []byte) uint64 {
	sum := uint64(14695981039346656037)
	for _, c := range text {
		sum = (sum ^ uint64(c)) * 1099511628211
	}
	return mix(sum)
}

// mix is the finalizer of SplitMix64: every bit of the result depends on every bit of x.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

package msgstate

import (
	"sync/atomic"

	"github.com/brisk/brisk/internal/mem"
)

// keptRoutePath is the largest buffer that a Route keeps for the next request.
const keptRoutePath = 2 << 10

// A Pattern is what a request needs to know of the route that it matched.
type Pattern struct {
	Text  string
	Names []string // of the wildcards, in order
}

// A Route is what a router found out about a request.
type Route struct {
	// Pattern is atomic because a log may read it while a handler that has timed out runs on.
	Pattern atomic.Pointer[Pattern]
	Path    []byte
	Values  []Span // the part of Path for each of the pattern's names
}

// A Span is a part of a slice.
type Span struct{ Start, End int }

// Reset forgets the match.
func (r *Route) Reset() {
	r.Pattern = atomic.Pointer[Pattern]{}
	mem.Poison(r.Path)
	if mem.Debug || cap(r.Path) > keptRoutePath {
		r.Path = nil
	}
}

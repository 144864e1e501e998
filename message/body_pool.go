package message

import (
	"math"
	"sync/atomic"
)

// A poolLimit is the capacity of the largest body buffer that is used again. It starts with none.
type poolLimit struct{ belowMax atomic.Int64 }

func (l *poolLimit) get() int { return math.MaxInt - int(l.belowMax.Load()) }

func (l *poolLimit) set(limit int) {
	if limit < 0 {
		limit = math.MaxInt
	}
	l.belowMax.Store(int64(math.MaxInt - limit))
}

var requestPoolLimit, responsePoolLimit poolLimit

// SetBodySizePoolLimit sets the size of the largest body buffers that are used again, for all requests and
// responses. Larger ones are left to the collector. A negative limit, the default, means what the pools hold: 4 MB.
func SetBodySizePoolLimit(reqBodyLimit, respBodyLimit int) {
	requestPoolLimit.set(reqBodyLimit)
	responsePoolLimit.set(respBodyLimit)
}

package mem

import "time"

// InBubble reports whether the caller runs in a testing/synctest bubble. A channel or a timer that is
// made there is fatal to use anywhere else, so it must not reach a pool that the whole process shares.
func InBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck,revive // only == sees that a bubble's clock has no monotonic reading
}

package load

import (
	"math"
	"math/bits"
	"time"
)

const (
	precisionBits = 10 // each power of two has 1,024 buckets, so a value is off by under 0.1%
	rangeBits     = 46 // 19 hours, in nanoseconds
	bucketCount   = (rangeBits - precisionBits + 1) << precisionBits
)

// A histogram counts durations over a high dynamic range (HDR): in fixed memory, to a fixed relative precision.
type histogram struct {
	buckets  [bucketCount]int64
	count    int64
	sum      float64
	min, max time.Duration
}

func bucketOf(d time.Duration) int {
	v := uint64(min(max(d, 0), 1<<rangeBits-1))
	shift := max(bits.Len64(v)-precisionBits-1, 0)
	return shift<<precisionBits + int(v>>shift)
}

// highestIn returns the longest duration that the bucket counts.
func highestIn(bucket int) time.Duration {
	shift := max(bucket>>precisionBits-1, 0)
	return time.Duration(bucket-shift<<precisionBits+1)<<shift - 1
}

func (h *histogram) record(d time.Duration) {
	h.widen(d, d)
	h.buckets[bucketOf(d)]++
	h.count++
	h.sum += float64(d)
}

func (h *histogram) add(other *histogram) {
	if other.count == 0 {
		return
	}
	h.widen(other.min, other.max)
	for i := bucketOf(other.min); i <= bucketOf(other.max); i++ {
		h.buckets[i] += other.buckets[i]
	}
	h.count += other.count
	h.sum += other.sum
}

func (h *histogram) widen(low, high time.Duration) {
	if h.count == 0 || low < h.min {
		h.min = low
	}
	h.max = max(h.max, high)
}

// percentile returns a duration that p percent of the values do not exceed. It errs upward.
func (h *histogram) percentile(p float64) time.Duration {
	const rounding = 1e-6
	rank := max(int64(math.Ceil(p/100*float64(h.count)-rounding)), 1)
	for i := bucketOf(h.min); i < bucketOf(h.max); i++ {
		rank -= h.buckets[i]
		if rank <= 0 {
			return highestIn(i)
		}
	}
	return h.max
}

func (h *histogram) mean() time.Duration { return time.Duration(h.sum / float64(max(h.count, 1))) }

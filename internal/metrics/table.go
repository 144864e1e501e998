package metrics

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/httpmethod"
	"github.com/brisk/brisk/shared"
)

const (
	// layoutVersion keeps binaries that lay out a row differently from sharing a table.
	layoutVersion = 1
	// maxRows bounds the combinations of labels. Row 0 takes the requests of any more.
	maxRows = 8192
	maxKey  = 504

	overflowKey = httpmethod.Other + " " + httpmethod.Other + " " + httpmethod.Other
)

// The places in a row. A worker claims a row, writes its key, and writes the key's length last,
// so one that dies halfway leaves a row that nobody reads.
const (
	atLength  = 0
	atKey     = 1
	atMicros  = atKey + maxKey/8 // nanoseconds would overflow within weeks under many long streams
	atBytes   = atMicros + 1
	atBuckets = atBytes + 1
)

// A row holds the counts for one key, which is "METHOD CODE ROUTE". Two workers may each add a row for the same.
// The tables of backends and of cache results have other labels in those three places.
type row []shared.Counter

// A table is rows in shared memory, and this process's index of them.
type table struct {
	bounds  []float64
	claimed *shared.Counter // the highest row
	cells   []shared.Counter
	width   int

	mu    sync.Mutex                         // for replacing the index
	index atomic.Pointer[map[string][]entry] // by route; never changed once stored
}

type entry struct {
	method string
	status int
	row    row
}

// opened counts this process's tables by their settings.
var opened = struct {
	sync.Mutex
	counts map[string]int
}{counts: map[string]int{}}

// openNextTable opens a table that this process has not opened before. Workers run the same program, so
// they open theirs in the same order, and the number tells which belong together.
func openNextTable(prefix string, bounds []float64) (*table, error) {
	opened.Lock()
	defer opened.Unlock()
	settings := fmt.Sprint(prefix, bounds)
	t, err := openTable(prefix, bounds, opened.counts[settings])
	if err == nil {
		opened.counts[settings]++
	}
	return t, err
}

func openTable(prefix string, bounds []float64, number int) (*table, error) {
	const line = 16 // counters in the widest cache line
	t := &table{bounds: bounds, width: (atBuckets + len(bounds) + line) / line * line}
	digest := sha256.Sum256(fmt.Append(nil, layoutVersion, prefix, bounds))
	name := fmt.Sprintf("metrics %x", digest[:16])
	if number > 0 { // the first has no number, as in workers of earlier releases
		name += fmt.Sprint(" ", number)
	}
	cells, err := shared.OpenCounters(name, maxRows*t.width+1)
	if err != nil {
		return nil, err
	}
	t.cells, t.claimed = cells, &cells[len(cells)-1]
	t.index.Store(new(map[string][]entry))
	return t, nil
}

func (t *table) row(i int) row { return t.cells[i*t.width:][:t.width] }

func (t *table) rows() int { return int(min(t.claimed.Load()+1, maxRows)) }

// add counts one request. method has no space.
func (t *table) add(method string, status int, route string, took time.Duration, bytes int64) {
	r := t.lookUp(route, method, status)
	if r == nil {
		r = t.learn(route, method, status)
	}
	bucket, seconds := 0, float64(took)/float64(time.Second)
	for bucket < len(t.bounds) && seconds > t.bounds[bucket] {
		bucket++
	}
	r[atMicros].Add((took + time.Microsecond/2).Microseconds())
	r[atBytes].Add(bytes)
	r[atBuckets+bucket].Add(1)
}

func (t *table) lookUp(route, method string, status int) row {
	entries := (*t.index.Load())[route]
	for i := range entries {
		if e := &entries[i]; e.status == status && e.method == method {
			return e.row
		}
	}
	return nil
}

// learn adds an entry to the index.
func (t *table) learn(route, method string, status int) row {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r := t.lookUp(route, method, status); r != nil {
		return r
	}
	key := fmt.Sprintf("%s %d %s", method, status, route)
	r := t.rowFor(strings.ToValidUTF8(key[:min(len(key), maxKey)], "?"))
	index := map[string][]entry{}
	maps.Copy(index, *t.index.Load())
	index[route] = append(slices.Clip(index[route]), entry{method, status, r})
	t.index.Store(&index)
	return r
}

// rowFor looks for the key first, so that restarted workers do not use up the table.
func (t *table) rowFor(key string) row {
	var room [maxKey]byte
	for i := range t.rows() {
		if r := t.row(i); r[atLength].Load() == int64(len(key)) && string(r.appendKey(room[:0])) == key {
			return r
		}
	}
	i := t.claimed.Add(1)
	if i >= maxRows {
		i, key = 0, overflowKey
	}
	r := t.row(int(i))
	r.setKey(key)
	return r
}

func (r row) setKey(key string) {
	var padded [maxKey]byte
	for i, n := 0, copy(padded[:], key); i < n; i += 8 {
		r[atKey+i/8].Store(int64(binary.LittleEndian.Uint64(padded[i:])))
	}
	r[atLength].Store(int64(len(key)))
}

// appendKey appends to an empty dst.
func (r row) appendKey(dst []byte) []byte {
	n := int(r[atLength].Load())
	for i := 0; i < n; i += 8 {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(r[atKey+i/8].Load()))
	}
	return dst[:n]
}

// A total is the sum of the rows that have one key.
type total struct {
	labels         []string // the three parts of the key
	count          uint64
	seconds, bytes float64
	buckets        map[float64]uint64 // cumulative
}

func (t *total) histogram(family *Family, labels []string) Sample {
	return Sample{Family: family, Labels: labels, Value: t.seconds, Count: t.count, Buckets: t.buckets}
}

// totals adds up the rows by key.
func (t *table) totals() map[string]*total {
	totals := map[string]*total{}
	for i := range t.rows() {
		r := t.row(i)
		key := string(r.appendKey(nil))
		if key == "" {
			continue
		}
		if totals[key] == nil {
			totals[key] = &total{labels: strings.SplitN(key, " ", 3), buckets: map[float64]uint64{}}
		}
		sum, count := totals[key], uint64(0)
		for bucket, bound := range t.bounds {
			count += uint64(r[atBuckets+bucket].Load())
			sum.buckets[bound] += count
		}
		sum.count += count + uint64(r[atBuckets+len(t.bounds)].Load())
		sum.seconds += float64(r[atMicros].Load()) / 1e6
		sum.bytes += float64(r[atBytes].Load())
	}
	return totals
}

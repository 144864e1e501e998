package shared

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/shm"
)

// A key belongs to one bucket, and an entry fills one of that bucket's cells.
//
// A live cell is never written. A writer claims a cell that is not live, fills it, and then makes it
// live, and the old one free, by one compare-and-swap of the bucket's state. So a writer that dies
// has either done everything or nothing. A reader takes nothing: it copies, and starts again if the
// state has changed meanwhile. Until it has checked that, it must be ready for any bytes at all.
const (
	bucketCells   = 32
	bucketEntries = 28 // the other cells are for writes in progress
	cellHeader    = 8  // the lengths of the key and the value
	never         = math.MaxInt64
	none          = -1
)

// A state has a bit for each live cell in its low half, and the number of changes in its high half.
type state uint64

func (s state) version() uint32     { return uint32(s >> 32) }
func (s state) has(cell int) bool   { return s>>cell&1 != 0 }
func (s state) count() int          { return bits.OnesCount32(uint32(s)) }
func (s state) with(cell int) state { return s | 1<<cell }

func (s state) without(cell int) state {
	if cell == none {
		return s
	}
	return s &^ (1 << cell)
}

func (s state) live() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := uint32(s); rest != 0 && yield(bits.TrailingZeros32(rest)); rest &= rest - 1 {
		}
	}
}

// A bucketHeader is laid over shared memory. All zeros is an empty bucket.
type bucketHeader struct {
	state   atomic.Uint64
	tags    [bucketCells]uint16        // part of the key's hash
	expires [bucketCells]int64         // Unix nanoseconds
	written [bucketCells]uint32        // the version before the entry was made
	claims  [bucketCells]atomic.Uint64 // the ticket of the process that is filling the cell
	_       [56]byte
}

// A place is a key together with the bucket where it belongs.
type place struct {
	*bucketHeader
	cells    []byte
	cellSize int
	key      []byte
	tag      uint16
}

func (p *place) load() state { return state(p.state.Load()) }

// unchanged reports whether all that was read since s was loaded is sound.
func (p *place) unchanged(s state) bool {
	// On a weakly ordered processor, only a store keeps earlier plain reads ahead of the load.
	var fence atomic.Uint32
	fence.Store(1)
	return p.load() == s
}

func (p *place) commit(old, next state) bool {
	return p.state.CompareAndSwap(uint64(old), uint64(next+1<<32))
}

func (p *place) cell(i int) []byte { return p.cells[i*p.cellSize:][:p.cellSize] }

// find returns the key's cell and value, expired or not.
func (p *place) find(s state) (int, []byte) {
	for i := range s.live() {
		if p.tags[i] != p.tag {
			continue
		}
		cell := p.cell(i)
		lengths, body := binary.LittleEndian.Uint64(cell), cell[cellHeader:]
		keyEnd := lengths >> 32
		end := keyEnd + lengths&math.MaxUint32
		if end <= uint64(len(body)) && string(body[:keyEnd]) == string(p.key) {
			return i, body[keyEnd:end]
		}
	}
	return none, nil
}

// victim picks the cell that a new key takes the place of: an expired one, or else, if the bucket is
// full, the one written longest ago. Reusing expired cells first leaves pages untouched.
func (p *place) victim(s state, now int64) int {
	oldest := none
	for i := range s.live() {
		if p.expires[i] <= now {
			return i
		}
		if oldest == none || s.version()-p.written[i] > s.version()-p.written[oldest] {
			oldest = i
		}
	}
	if s.count() < bucketEntries {
		return none
	}
	return oldest
}

// fill writes an entry into a claimed cell.
func (p *place) fill(i int, value []byte, expires int64) {
	cell := p.cell(i)
	binary.LittleEndian.PutUint64(cell, uint64(len(p.key))<<32|uint64(len(value)))
	copy(cell[cellHeader:], p.key)
	copy(cell[cellHeader+len(p.key):], value)
	p.tags[i], p.expires[i] = p.tag, expires
}

// publish makes a filled cell live in place of old, if the state is still s.
func (p *place) publish(s state, filled, old int, now int64) bool {
	if old == none {
		old = p.victim(s, now)
	}
	p.written[filled] = s.version()
	return p.commit(s, s.without(old).with(filled))
}

// claim returns a cell that is not live and that nobody else will write. It has to wait only while
// every spare cell is claimed by a living process.
func (p *place) claim(region *shm.Region) int {
	const quickTries, pause = 16, 100 * time.Microsecond
	for try := 0; ; try++ {
		for i := range (^p.load()).live() {
			owner := p.claims[i].Load()
			free := owner == 0 || try >= quickTries && !region.Alive(owner)
			if !free || !p.claims[i].CompareAndSwap(owner, region.Ticket) {
				continue
			}
			if !p.load().has(i) {
				return i
			}
			p.release(i) // its last owner published it meanwhile
		}
		if try <= quickTries {
			runtime.Gosched()
		} else {
			time.Sleep(pause)
		}
	}
}

func (p *place) release(i int) { p.claims[i].Store(0) }

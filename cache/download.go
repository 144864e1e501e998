package cache

import (
	"cmp"
	"io"
	"sync"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/msgstate"
)

// firstRoom is the first buffer for a body of unknown length.
const firstRoom = 4 << 10

// A download receives a streamed body on a goroutine of its own, so that no client sets the pace for the others.
//
// Followers read along if the length is known. Otherwise they wait for the end, since the body may yet turn out
// too large. Then the download overflows: it lets them go, and hands each further part to the leader's reader alone.
//
// The source may use the leader's RequestCtx, and write trailers into it. So it is not read before the leader's
// header has been written, and the leader's reader does not close before the download has ended.
type download struct {
	fetch  *fetch
	ctx    *brisk.RequestCtx
	entry  *entry
	source io.Reader
	length int // negative if it is unknown
	own    reader

	started, finished sync.Once
	busy              sync.WaitGroup // the goroutines that use source

	mu         sync.Mutex // guards what follows, and the readers
	changed    sync.Cond
	data       []byte
	reserved   int   // of the Cache's bytes in flight, until the last reader closes
	readers    int   // that are open
	err        error // what follows data; io.EOF if the body is whole
	abandoned  error // why nobody wants the rest
	overflowed bool
}

// newDownload returns the stream that takes the place of source. A length that is known must have been reserved.
func (f *fetch) newDownload(ctx *brisk.RequestCtx, e *entry, source io.Reader, length int) io.Reader {
	d := &download{fetch: f, ctx: ctx, entry: e, source: source, length: length, reserved: max(length, 0), readers: 1}
	d.changed.L, d.own.download, d.data = &d.mu, d, make([]byte, 0, d.reserved)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.download = d
	return &d.own
}

func (d *download) start() {
	d.started.Do(func() {
		if d.length >= 0 {
			d.fetch.publish(outcome{entry: d.entry, download: d})
		}
		d.busy.Go(d.receive)
	})
}

func (d *download) receive() {
	var err error
	returned := false
	defer func() {
		if !returned {
			err = errs.NewStreamPanic(recover())
		}
		d.conclude(err)
	}()
	d.mu.Lock()
	err = d.abandoned
	d.mu.Unlock()
	if err == nil {
		err = msgstate.Pour(d, d.source, d.length)
	}
	returned = true
}

// conclude stores the body if it is whole, and only then tells the readers that it has ended.
func (d *download) conclude(err error) {
	f, o := d.fetch, outcome{lost: true}
	d.mu.Lock()
	err = cmp.Or(err, d.abandoned)
	data, whole := d.data, err == nil && !d.overflowed
	d.mu.Unlock()
	switch {
	case !whole || f.interrupted(d.ctx):
	case msgstate.ResponseHeadOf(&d.ctx.Response.Header).HasTrailers():
		f.noteUnshared(d.entry.status)
		o = outcome{}
	default:
		if len(data) < cap(data) {
			data = append([]byte{}, data...)
		}
		o = outcome{entry: d.entry.withBody(f.newBody(data))}
		f.keep(o.entry)
	}
	f.end(o)

	d.mu.Lock()
	defer d.mu.Unlock()
	d.err = cmp.Or(err, io.EOF)
	d.changed.Broadcast()
}

// Write adds a part of the body.
func (d *download) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.overflowed && !d.makeRoom(len(p)) {
		d.overflowed = true
		d.mu.Unlock()
		d.fetch.noteUnshared(d.entry.status)
		d.fetch.end(outcome{})
		d.mu.Lock()
	}
	if d.overflowed {
		for d.own.offset < len(d.data) && d.abandoned == nil {
			d.changed.Wait()
		}
		if d.abandoned == nil {
			if d.data, d.own.offset = d.data[:0], 0; d.reserved > 0 {
				d.data = nil
				d.release()
			}
		}
	}
	if d.abandoned != nil {
		return 0, d.abandoned
	}
	d.data = append(d.data, p...)
	d.changed.Broadcast()
	return len(p), nil
}

// makeRoom reports whether data can take n more bytes within the limits. It needs d.mu.
func (d *download) makeRoom(n int) bool {
	need, limit := len(d.data)+n, int(d.fetch.config.MaxObjectBytes)
	if need <= cap(d.data) {
		return true
	}
	room := min(max(need, 2*cap(d.data), firstRoom), limit)
	if need > limit || !d.fetch.reserve(room-d.reserved) {
		return false
	}
	d.data, d.reserved = append(make([]byte, 0, room), d.data...), room
	return true
}

// release needs d.mu.
func (d *download) release() {
	d.fetch.inFlight.Add(-int64(d.reserved))
	d.reserved = 0
}

// abandon stops the download. The source is the handler's code, so it is interrupted on a goroutine that holds no lock.
func (d *download) abandon(cause error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.abandoned != nil || d.err != nil {
		return
	}
	d.abandoned = cause
	d.changed.Broadcast()
	if source, ok := d.source.(msgstate.Interrupter); ok {
		d.busy.Go(func() {
			defer logPanic()
			_ = source.CloseWithError(cause) // the Read that this ends reports it
		})
	}
}

// join returns a reader for a follower, or nil if the download has failed or its memory is no longer counted.
func (d *download) join() *reader {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.abandoned != nil || d.err != nil && d.err != io.EOF || d.readers == 0 {
		return nil
	}
	d.readers++
	return &reader{download: d}
}

// finish waits for the download's end, and closes the source.
func (d *download) finish(cause error) (err error) {
	d.finished.Do(func() {
		d.fetch.leave(cause, true)
		d.start()
		d.mu.Lock()
		for d.err == nil {
			d.changed.Wait()
		}
		if cause = d.err; cause == io.EOF {
			cause = nil
		}
		d.mu.Unlock()
		d.busy.Wait()
		source := msgstate.Body{Stream: d.source}
		err = source.CloseStream(cause)
	})
	return err
}

// A reader is one response's view of a download. One goroutine reads it, and any may close it.
type reader struct {
	*download
	offset int
	closed error
}

func (r *reader) Read(p []byte) (int, error) {
	r.start()
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.closed == nil && r.offset == len(r.data) && r.err == nil {
		r.changed.Wait()
	}
	if r.closed != nil || r.offset == len(r.data) {
		return 0, cmp.Or(r.closed, r.err)
	}
	n := copy(p, r.data[r.offset:])
	if r.offset += n; r.overflowed {
		r.changed.Broadcast()
	}
	return n, nil
}

// Close is CloseWithError without a cause.
func (r *reader) Close() error { return r.CloseWithError(nil) }

// CloseWithError implements msgstate.Interrupter.
func (r *reader) CloseWithError(cause error) (err error) {
	cause = cmp.Or(cause, exchange.ErrResponseEnded)
	r.mu.Lock()
	first := r.closed == nil
	r.closed = cmp.Or(r.closed, cause)
	r.changed.Broadcast()
	r.mu.Unlock()
	if r == &r.own {
		err = r.finish(cause)
	} else if first {
		r.fetch.unfollow()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if first {
		if r.readers--; r.readers == 0 {
			r.release()
		}
	}
	return err
}

package memconn

import "github.com/brisk/brisk/internal/mem"

// A ring is a queue of bytes. It holds a pooled buffer only while it is not empty.
type ring struct {
	buf         []byte
	start, size int
}

func (r *ring) add(p []byte) {
	if r.size+len(p) > len(r.buf) {
		grown := mem.Get(r.size + len(p))
		size := r.take(grown[:r.size])
		*r = ring{buf: grown[:cap(grown)], size: size}
	}
	n := copy(r.buf[r.wrap(r.start+r.size):], p)
	copy(r.buf, p[n:])
	r.size += len(p)
}

func (r *ring) take(p []byte) int {
	p = p[:min(len(p), r.size)]
	n := copy(p, r.buf[r.start:])
	copy(p[n:], r.buf)
	r.start = r.wrap(r.start + len(p))
	r.size -= len(p)
	if r.size == 0 {
		mem.Put(r.buf)
		*r = ring{}
	}
	return len(p)
}

func (r *ring) wrap(i int) int {
	if i >= len(r.buf) {
		return i - len(r.buf)
	}
	return i
}

package socket

import (
	"bytes"
	"encoding/binary"
	"net"

	"github.com/brisk/brisk/internal/engine"
	"github.com/brisk/brisk/internal/mem"
)

const (
	recordHeaderSize = 5
	// fullPayload is the most data that a record carries. Any buffer that Go allocates above this size holds a full record.
	fullPayload = 16 << 10
	// bulkRead is the size of a read while large records keep coming.
	bulkRead = 64 << 10
	// leanBuffer is the largest buffer that bringsNextHeader has crypto/tls allocate.
	leanBuffer = 22 << 10
)

// Records is an engine connection as crypto/tls should see it: a Read ends where a TLS record does.
//
// crypto/tls never shrinks its input buffer, and doubles it when a record does not fit behind what is there.
// Given one record at a time it needs room for only one. What has arrived beyond that waits here in a
// pooled buffer, which is returned when it is empty. The idle-tls benchmarks pay for this.
//
// One goroutine at a time may call Read or Park.
type Records struct {
	engine.Conn
	source net.Conn // the socket, or a Filter's connection over it

	ahead []byte // read from source; nil when all has been passed on
	taken int32  // the bytes of ahead that have been

	header     [recordHeaderSize]byte // of the current record
	headerSize uint8                  // how much of it has been passed on
	left       uint16                 // how much of its payload has not
	filled     bool                   // the last read of source filled its buffer
}

// NewRecords returns the connection for TLS to run on. It reads from source, and takes its addresses from there.
func NewRecords(socket engine.Conn, source net.Conn) *Records {
	return &Records{Conn: socket, source: source}
}

func (r *Records) Read(p []byte) (int, error) {
	if r.ahead == nil {
		if !r.filled || r.left == 0 || len(p) < fullPayload/2 {
			return r.readDirectly(p)
		}
		if err := r.readAhead(); r.ahead == nil {
			return 0, err
		}
	}
	in := r.ahead[r.taken:]
	n := copy(p, in[:r.advance(in[:min(len(in), len(p))], len(p))])
	if r.taken += int32(n); n == len(in) {
		mem.Put(r.ahead)
		r.ahead, r.taken = nil, 0
	}
	return n, nil
}

// readDirectly copies nothing if one record comes alone, as a small request does.
func (r *Records) readDirectly(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if r.filled = n == len(p); n == 0 {
		return 0, err
	}
	own := r.advance(p[:n], len(p))
	if own < n {
		r.ahead = append(mem.Get(n-own), p[own:n]...)
	}
	return own, nil
}

func (r *Records) readAhead() error {
	buffer := mem.Get(bulkRead)[:bulkRead]
	n, err := r.source.Read(buffer)
	if r.filled = n == bulkRead; n == 0 {
		mem.Put(buffer)
	} else {
		r.ahead = buffer[:n]
	}
	return err
}

// advance returns how much of in to pass to a reader that has the given room, and notes that as passed on.
func (r *Records) advance(in []byte, room int) (n int) {
	if r.headerSize < recordHeaderSize {
		n = copy(r.header[r.headerSize:], in)
		if r.headerSize += uint8(n); r.headerSize < recordHeaderSize {
			return n
		}
		r.left = payloadSize(r.header[:])
	}
	payload := min(int(r.left), len(in)-n)
	n += payload
	if r.left -= uint16(payload); r.left > 0 {
		return n
	}
	r.headerSize = 0
	if next := in[n:]; len(next) >= recordHeaderSize && r.bringsNextHeader(next, room-n) {
		n += r.advance(next[:recordHeaderSize], 0)
	}
	return n
}

// bringsNextHeader reports whether the record that has just ended should be followed by the header of the next.
//
// Records that grow step by step, as Go's own do, would have the buffer double to just short of a full record,
// and then again. With the next header in it, it grows to the size of both records instead, once and for all.
func (r *Records) bringsNextHeader(next []byte, spare int) bool {
	size, nextPayload := recordHeaderSize+int(payloadSize(r.header[:])), int(payloadSize(next))
	both := size + recordHeaderSize + nextPayload + bytes.MinRead
	return size+spare <= fullPayload && nextPayload > 0 && both > fullPayload && both <= leanBuffer
}

func payloadSize(header []byte) uint16 { return binary.BigEndian.Uint16(header[3:]) }

// Park is that of the socket, unless input is waiting here.
func (r *Records) Park() bool { return r.ahead == nil && r.Conn.Park() }

// LocalAddr implements net.Conn.
func (r *Records) LocalAddr() net.Addr { return r.source.LocalAddr() }

// RemoteAddr implements net.Conn.
func (r *Records) RemoteAddr() net.Addr { return r.source.RemoteAddr() }

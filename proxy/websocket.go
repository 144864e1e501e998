package proxy

import (
	"encoding/binary"
	"io"
	"sync"
)

// goingAway is a Close frame with status 1001 (RFC 6455, 7.4.1).
const goingAway = "\x88\x02\x03\xe9"

// A frameWriter passes a backend's WebSocket frames on unchanged, and follows their lengths
// so that it can end them with a Close frame of its own. It is safe for concurrent use.
type frameWriter struct {
	peer io.Writer

	mu      sync.Mutex // held during a write; guards what follows
	header  []byte     // the start of a frame's header, until that is whole
	payload uint64     // how much of the current frame's payload is still to come
	closing func()     // set by close
	closed  bool       // a Close frame has begun, the backend's or ours
	ended   bool       // ours has been sent, so nothing may follow
}

// close sends the Close frame as soon as no frame is under way, and then calls done.
func (w *frameWriter) close(done func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closing = done
	_ = w.closeBetweenFrames() // the tunnel ends in any case
}

func (w *frameWriter) closeBetweenFrames() (err error) {
	if w.closing == nil || w.ended || len(w.header) > 0 || w.payload > 0 {
		return nil
	}
	if w.ended = true; !w.closed {
		_, err = io.WriteString(w.peer, goingAway)
	}
	w.closing()
	return err
}

func (w *frameWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended {
		return len(p), nil
	}
	n := 0
	for n < len(p) && (w.closing == nil || len(w.header) > 0 || w.payload > 0) {
		n += w.advance(p[n:])
	}
	if _, err := w.peer.Write(p[:n]); err != nil {
		return 0, err
	}
	return len(p), w.closeBetweenFrames()
}

// advance passes over a part of a payload or one byte of a header, and returns its size (RFC 6455, 5.2).
func (w *frameWriter) advance(p []byte) int {
	if w.payload > 0 {
		n := min(w.payload, uint64(len(p)))
		w.payload -= n
		return int(n)
	}
	h := append(w.header, p[0])
	switch w.header = h; {
	case len(h) == 2 && h[1]&0x7f < 126:
		w.payload = uint64(h[1] & 0x7f)
	case len(h) == 4 && h[1]&0x7f == 126:
		w.payload = uint64(binary.BigEndian.Uint16(h[2:]))
	case len(h) == 10:
		w.payload = binary.BigEndian.Uint64(h[2:])
	default:
		return 1
	}
	w.header, w.closed = h[:0], w.closed || h[0]&0x0f == 8 // a server's frames have no mask
	return 1
}

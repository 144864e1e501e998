package h3

import (
	"sync"
	"time"
)

// workerIdle is the longest that a goroutine waits for another request.
const workerIdle = time.Second

// workers runs each stream on a goroutine of its own, and reuses those. A new one would have to grow its stack
// inside quic-go, which took a fifth of the time in the benchmark h3. The zero value is ready, and safe for concurrent use.
type workers struct {
	mu       sync.Mutex     // guards what follows
	idle     []chan *stream // the latest last
	expiring bool           // a timer will call dismiss
}

func (w *workers) start(s *stream) {
	w.mu.Lock()
	last := len(w.idle) - 1
	if last < 0 {
		w.mu.Unlock()
		go w.work(s)
		return
	}
	next := w.idle[last]
	w.idle = w.idle[:last]
	w.mu.Unlock()
	next <- s
}

func (w *workers) work(s *stream) {
	for next := make(chan *stream, 1); s != nil; s = <-next {
		s.run()
		w.mu.Lock()
		if w.idle = append(w.idle, next); !w.expiring {
			w.expiring = true
			time.AfterFunc(workerIdle, w.dismiss)
		}
		w.mu.Unlock()
	}
}

// dismiss ends the goroutines that are idle.
func (w *workers) dismiss() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, next := range w.idle {
		close(next)
	}
	w.idle, w.expiring = nil, false
}

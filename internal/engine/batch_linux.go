package engine

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Go polls the network only when nothing else can run. So a busy proxy would send every queued request before it read
// one answer, and each would have a stack, buffers and a backend's socket of its own, all out of the processor's caches
// when the answer is read. Instead the queue pauses after a batch of such requests until Go has polled, and the next
// batch uses the memory of those that have been answered. The proxy benchmark pays for it.

const (
	batchSize = 24

	// While other goroutines keep the processors busy, Go polls only every 10 ms, which is too seldom for a batch each.
	// After a pause that is longer than latePoll there is none for a time, which doubles while they stay that long.
	latePoll                         = 5 * time.Millisecond
	minPauseBackoff, maxPauseBackoff = 10 * time.Millisecond, time.Second

	// noSlot marks the event that ends a pause.
	noSlot = -1
)

// A batch counts the sessions that have begun to wait for the network since a loop's poller last ran. loop.mu guards it.
type batch struct {
	resume       int // an eventfd in the loop's epoll; never read, since every write is a new edge
	size         int
	pausedAt     int64 // zero unless the queue is paused
	backoff      time.Duration
	noPauseUntil int64
}

func (b *batch) open(e epoll) (err error) {
	if b.resume, err = unix.Eventfd(0, unix.EFD_NONBLOCK|unix.EFD_CLOEXEC); err != nil {
		return os.NewSyscallError("eventfd", err)
	}
	if err = unix.EpollCtl(e.fd, unix.EPOLL_CTL_ADD, b.resume, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET, Fd: noSlot}); err != nil {
		unix.Close(b.resume)
	}
	return os.NewSyscallError("epoll_ctl", err)
}

func (b *batch) paused() bool { return b.pausedAt != 0 }

// restart begins the next batch. The poller calls it with the time, before it wakes a worker.
func (b *batch) restart(at int64) {
	switch {
	case !b.paused():
	case at-b.pausedAt > int64(latePoll):
		b.backoff = min(max(2*b.backoff, minPauseBackoff), maxPauseBackoff)
		b.noPauseUntil = at + int64(b.backoff)
	default:
		b.backoff = 0
	}
	b.size, b.pausedAt = 0, 0
}

func (s *socket) JoinBatch() (othersQueued bool) {
	if !s.othersQueued {
		return false
	}
	l := s.loop
	l.mu.Lock()
	defer l.mu.Unlock()
	b := &l.batch
	if b.size++; b.size == batchSize && l.first != nil && !l.stopped {
		if at := now(); at >= b.noPauseUntil && signalEvent(b.resume) {
			b.pausedAt = at
		}
	}
	return true
}

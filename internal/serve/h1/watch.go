package h1

import (
	"io"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
)

// A watcher is a read of one byte, which is how the portable path learns that the peer has left.
// Only a hijack cancels it: the connection's next read takes its result.
type watcher struct {
	done chan struct{} // closed when n and err are set
	got  [1]byte
	n    int
	err  error
}

func (w *watcher) Read(p []byte) (int, error) {
	<-w.done
	if w.n > 0 {
		return copy(p, w.got[:]), nil
	}
	return 0, w.err
}

// end returns why the input has ended, or nil if it has not.
func (w *watcher) end() error {
	select {
	case <-w.done:
		if w.n == 0 && !errs.IsTimeout(w.err) {
			return w.err
		}
	default:
	}
	return nil
}

// WatchPeer implements exchange.Transport.
func (w *workspace) WatchPeer() {
	c := w.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watched.Store(w)
	if c.watch(w) {
		w.PeerLeft()
	}
}

// watch makes sure that a disconnect will be noticed, and reports whether there has been one. It needs c.mu.
func (c *Conn) watch(w *workspace) (left bool) {
	if c.OnEngine() {
		return c.Engine.WatchHangup()
	}
	if running := c.watcher.Load(); running != nil {
		return running.end() != nil
	}
	if w.uploading.Load() || c.IsTestConn() { // the reads of the body will show it
		return false
	}
	next, started := &watcher{done: make(chan struct{})}, make(chan struct{})
	c.watcher.Store(next)
	c.Shared.Store(true)
	if !w.Reads.Pinned() {
		c.ReadBy(time.Time{})
	}
	go func() {
		close(started)
		next.n, next.err = c.Read(next.got[:])
		close(next.done)
		if next.end() != nil {
			c.peerLeft()
		}
	}()
	<-started // if no processor is idle, the read has then had its first try
	return next.end() != nil || c.HasHungUp()
}

// watchAgain is for when the way to watch has changed.
func (c *Conn) watchAgain() {
	if c.watched.Load() == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if w := c.watched.Load(); w != nil && c.watch(w) {
		w.PeerLeft()
	}
}

// stopWatching makes sure that no disconnect reaches the workspace after its request.
func (c *Conn) stopWatching() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watched.Store(nil)
}

// interruptWatcher ends the watcher's read, and returns what that has got.
func (c *Conn) interruptWatcher() []byte {
	w := c.watcher.Swap(nil)
	c.ForgetDeadlines()
	c.ReadBy(exchange.LongAgo)
	<-w.done
	return w.got[:w.n]
}

// HungUp implements engine.Session. The engine must not be kept waiting for the lock.
func (c *Conn) HungUp() {
	if c.watched.Load() != nil {
		go c.peerLeft()
	}
}

func (c *Conn) peerLeft() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w := c.watched.Load(); w != nil {
		w.PeerLeft()
	}
}

// HalfClosed implements exchange.SocketTransport.
func (w *workspace) HalfClosed() bool {
	c := w.conn
	if c.OnEngine() {
		return !c.Engine.Broken()
	}
	running := c.watcher.Load()
	return running != nil && (running.end() == io.EOF || running.end() == io.ErrUnexpectedEOF) // the second is TLS cut short
}

package nethttp

import "time"

// SetReadDeadline is what http.ResponseController calls.
func (w writer) SetReadDeadline(t time.Time) error {
	c := w.call
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return errEnded
	}
	if c.multiplexed && c.body != nil && c.body.closed.Load() {
		return nil // Close has set the deadline, to interrupt a read
	}
	return c.runner.X.SetReadDeadline(t)
}

// SetWriteDeadline is what http.ResponseController calls.
func (w writer) SetWriteDeadline(t time.Time) error {
	c := w.call
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return errEnded
	}
	if c.multiplexed {
		c.expireAt(t)
	}
	return c.runner.X.SetWriteDeadline(t)
}

// limitWrites is SetWriteDeadline for before the handler is called.
func (c *call) limitWrites(timeout time.Duration) {
	c.runner.Writes.Pin(time.Now().Add(timeout))
	if c.multiplexed {
		c.expiry = time.AfterFunc(timeout, c.onExpiry)
	}
}

// expireAt has a stream reset at its write deadline, even if the handler is not writing then. It needs c.mu.
func (c *call) expireAt(t time.Time) {
	if c.expiry != nil {
		c.expiry.Stop()
	}
	if left := time.Until(t); left > 0 {
		c.expiry = time.AfterFunc(left, c.onExpiry)
	} else if !t.IsZero() {
		c.expire()
	}
}

func (c *call) onExpiry() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.ended {
		c.expire()
	}
}

// expire needs c.mu.
func (c *call) expire() {
	c.expired = true
	c.runner.Abort()
}

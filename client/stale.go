package client

import (
	"errors"
	"net"
	"os"
	"time"

	"github.com/brisk/brisk/internal/errs"
)

// A connection that is not the system's own can be checked only by a read that waits. That is worth it
// after a long idleness, or after a short one for a request that can't be retried.
const (
	longIdle  = time.Second
	shortIdle = 50 * time.Millisecond

	listenFor   = 200 * time.Microsecond
	listenLimit = 100 * time.Millisecond // for a connection that ignores deadlines
)

// errStale means that a pooled connection was found unfit before anything was sent on it.
var errStale = errors.New("brisk: stale connection")

// isLive reports whether the server has neither closed a pooled connection nor said anything on it.
// Whatever it said unasked would pass for the answer to the next request.
func (c *conn) isLive(t instant, canRetry bool) bool {
	if c.holdsTLSData() {
		return false
	}
	if c.socket != nil {
		return c.socket.isQuiet()
	}
	idle := t.since(c.lastUse)
	return idle < shortIdle || canRetry && idle < longIdle || staysSilent(c.net)
}

// staysSilent reports whether a short read of conn times out. If not, conn must be closed.
func staysSilent(conn net.Conn) bool {
	timesOut := func() bool {
		if conn.SetReadDeadline(time.Now().Add(listenFor)) != nil {
			return false
		}
		n, err := conn.Read(make([]byte, 1))
		return n == 0 && errs.IsTimeout(err)
	}
	silent := make(chan bool, 1)
	go func() {
		// Twice, because on a busy machine the deadline may pass before the read has looked.
		first := timesOut()
		silent <- first && timesOut()
	}()
	select {
	case ok := <-silent:
		return ok && conn.SetReadDeadline(time.Time{}) == nil
	case <-time.After(listenLimit):
		return false
	}
}

// A gate lies beneath TLS, so that what TLS has buffered can be looked for without reading more.
type gate struct {
	net.Conn
	shut    bool
	scratch [1]byte
}

func (g *gate) Read(p []byte) (int, error) {
	if g.shut {
		return 0, os.ErrDeadlineExceeded // crypto/tls survives a timeout
	}
	return g.Conn.Read(p)
}

// holdsTLSData reports whether data or a close arrived along with the last response.
func (c *conn) holdsTLSData() bool { return c.gate != nil && c.readsWithGateShut() }

func (c *conn) readsWithGateShut() bool {
	c.gate.shut = true
	_, err := c.net.Read(c.gate.scratch[:])
	c.gate.shut = false
	return err != os.ErrDeadlineExceeded
}

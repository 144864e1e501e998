package serve

import (
	"cmp"
	"net"
	"time"

	"github.com/brisk/brisk/internal/mem"
)

// Closing a socket with unread input resets it, which can destroy the last response before the peer
// has read it. So the server half-closes, and drops input until the peer stops or these bounds are met.
const (
	lingerBytes   = 16 << 20
	lingerTime    = 2 * time.Second
	lingerSilence = 500 * time.Millisecond
)

// finish ends the connection for the reason err, and returns the error if it is a fault.
func (c *conn) finish(err error) error {
	defer c.server.dismiss(c)
	defer c.returnWorkspace()
	if err == errHijacked {
		return nil
	}
	c.wake(phaseActive)
	c.endLastWatch(err)
	if w := c.work; w != nil && w.x.begun { // the connection failed under a request
		c.guard(c.endExchange)
	}
	if w := c.work; w != nil && !c.failed {
		if flushErr := cmp.Or(c.flush(), c.sendHeld()); err == errDone && flushErr != nil {
			err = flushErr
		} else if flushErr == nil && !w.spoiled && (c.unread || len(w.buffered()) > 0) {
			c.linger(lingerSilence, lingerTime)
		}
	}
	if c.failed {
		bareConn(c.nc).Close() // TLS would wait to send its goodbye
	}
	c.nc.Close()
	if c.opened && c.config.ReportStates {
		c.guard(func() { c.report(StateClosed) })
	}
	if err == errDone {
		return nil
	}
	c.logFault("connection", err)
	return err
}

func (c *conn) linger(silence, total time.Duration) {
	canHalfClose := closeWrite(c.nc)
	if bare := bareConn(c.nc); c.secure {
		canHalfClose = closeWrite(bare)
	}
	if !canHalfClose && !c.accepted {
		return // no socket, and perhaps no deadlines
	}
	scratch := mem.Get(keptBuffer)
	defer mem.Put(scratch)
	end := time.Now().Add(total)
	for dropped := 0; dropped < lingerBytes; {
		left := min(silence, time.Until(end))
		if left <= 0 {
			return
		}
		c.nc.SetReadDeadline(time.Now().Add(left))
		n, err := c.read(scratch[:cap(scratch)])
		if err != nil {
			return
		}
		dropped += n
	}
	time.Sleep(lingerSilence) // a peer whose writes now stall gets the time to read
}

func closeWrite(nc net.Conn) bool {
	half, ok := nc.(interface{ CloseWrite() error })
	return ok && half.CloseWrite() == nil
}

// What a socket's Close does, as the argument of its SetLinger.
const (
	resetOnClose = 0
	flushOnClose = -1
)

func setLinger(nc net.Conn, seconds int) {
	if socket, ok := bareConn(nc).(interface{ SetLinger(int) error }); ok {
		_ = socket.SetLinger(seconds) // fails only if the connection is closed already
	}
}

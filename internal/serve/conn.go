package serve

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/engine"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
)

// The ways in which serving stops that are no fault of the connection.
var (
	errParked   = errors.New("the connection waits on the engine")
	errCrashed  = errors.New("the user's code did not return")
	errDone     = errors.New("the connection has served its last request")
	errHijacked = errors.New("the connection has a new owner")
)

// A phase is what Shutdown and Stats need to know of a connection.
type phase = uint32

const (
	phaseNew       phase = iota // no byte of a request yet
	phaseIdle                   // between requests
	phaseEvicted                // new or idle, and Shutdown has interrupted its wait
	phaseHeader                 // waiting for the rest of a header or of an unwanted body, or speaking another protocol
	phaseActive                 // reading a body, in a handler or writing
	phaseStreaming              // writing a streamed response
)

// A conn is all that the server keeps for a connection that is idle on the engine.
// It belongs to the goroutine that is in Run, apart from the fields that say otherwise.
type conn struct {
	server  *Server
	config  *Config
	epoch   *epoch
	nc      net.Conn    // what HTTP is spoken on: the TLS layer, if there is one
	socket  engine.Conn // nil on the portable path
	work    *workspace  // nil while the connection is parked
	mux     *mux        // set, under mu, once the connection speaks HTTP/2
	id      uint64
	since   time.Time
	limits  Limits // of the current request
	outcome error  // what ServeConn returns

	reads, writes         deadline
	readTimed, writeTimed bool // the current request's clock, and its response's, is running

	accepted bool // it came from a listener
	opened   bool
	plain    bool // nc is a socket with nothing on top
	secure   bool
	unread   bool // the peer may still be sending, so a plain close could reset the connection
	failed   bool // nothing more can be written

	afterBody bool    // the last request had a body, and nothing has come since
	firstByte [1]byte // what a connection waits with when it has no workspace

	phase    atomic.Uint32
	requests atomic.Uint64
	escaped  atomic.Bool // another goroutine may hold on to the conn, so it is never reused

	mu sync.Mutex // guards what follows, and makes an eviction one step
	departure

	// Guarded by server.mu.
	previous, next *conn
	overLimit      bool
	address        netip.Addr // set if it counts towards MaxConnsPerIP
}

// Run serves the connection until it is parked, or until it ends, which sets c.outcome.
func (c *conn) Run() {
	if c.mux != nil {
		c.mux.read()
		return
	}
	err := errCrashed
	defer func() {
		if err == errCrashed {
			err = c.crashed(recover())
		}
		if err != errParked {
			c.outcome = c.finish(err)
		}
	}()
	if err = c.serveRequests(); err == errHTTP2 {
		err = errParked // whichever goroutine sees its end finishes it
		c.startHTTP2().read()
	}
}

// serveRequests is the life of a connection.
func (c *conn) serveRequests() error {
	c.borrowWorkspace()
	if !c.opened {
		if err := c.open(); err != nil {
			return err
		}
	}
	for {
		if w := c.work; c.direct() {
			w.in, w.consumed = mem.Grow(w.in[:0], c.config.ReadBufferSize), 0
			w.in = w.in[:c.socket.Receive(w.in[:cap(w.in)])]
			w.filled = len(w.in) == cap(w.in)
		}
		if err := c.awaitRequest(); err != nil {
			return err
		}
		if err := c.sendHeld(); err != nil {
			return err
		}
		for more := true; more; {
			if err := c.exchange(); err != nil {
				return err
			}
			more = len(c.work.buffered()) > 0
			if !more && c.socket != nil && !c.config.ReportStates { // a hook may close an idle connection
				c.socket.MayHold(len(c.work.out))
			}
			if !more || len(c.work.out) >= c.config.WriteBufferSize {
				if err := c.flush(); err != nil {
					return err
				}
			}
			c.report(StateIdle)
			c.startOver()
		}
		c.work.trim()
		c.armRead(c.config.idleTimeout())
		c.phase.Store(phaseIdle)
		if c.direct() && c.park() {
			return errParked
		}
	}
}

// direct reports whether input comes straight from the engine, with no buffer in between.
func (c *conn) direct() bool { return c.socket != nil && c.plain }

// park leaves the connection to the engine. After it has reported true, c is another goroutine's.
func (c *conn) park() bool {
	c.returnWorkspace()
	if c.socket.Park() {
		return true
	}
	c.borrowWorkspace()
	return false
}

func (c *conn) open() error {
	_, c.secure = c.nc.(tlsConn)
	c.armHeader()
	if c.overLimit {
		return c.turnAway(ErrConcurrencyLimit)
	}
	if c.config.MaxConnsPerIP > 0 {
		if err := c.server.admitAddress(c); err != nil {
			return c.turnAway(err)
		}
	}
	c.opened = true
	c.report(StateNew)
	if c.secure {
		return c.handshake()
	}
	return nil
}

// startOver forgets the limits and deadlines of the last request.
func (c *conn) startOver() {
	c.readTimed = false
	c.reads.unpin()
	if len(c.work.out) == 0 {
		c.writes.unpin()
	}
}

func (c *conn) report(state State) {
	if c.config.ReportStates {
		c.config.App.StateChanged(c.nc, state)
	}
}

// awaitRequest returns nil when the first bytes of a request are in the buffer.
func (c *conn) awaitRequest() error {
	for lookedAgain := false; ; {
		c.skipBlankLine()
		if len(c.work.buffered()) > 0 {
			c.wake(phaseActive)
			return nil
		}
		switch err := c.fillIdle(); {
		case err == nil:
		case err == engine.ErrWouldBlock:
			if c.park() {
				return errParked
			}
		case err == io.EOF:
			return errDone
		case errs.IsTimeout(err) && c.phase.Load() == phaseEvicted:
			// A read whose deadline has passed fails without looking, and a request may have come in time.
			if lookedAgain || c.onEngine() {
				return errDone
			}
			lookedAgain = true
			c.nc.SetReadDeadline(time.Now().Add(lastLook))
		case errs.IsTimeout(err) && c.phase.Load() == phaseNew && c.config.ReadTimeout > 0:
			return c.refuse(err)
		case errs.IsTimeout(err):
			return errDone
		default:
			return err
		}
	}
}

// wake leaves the phases in which Shutdown may interrupt the connection.
func (c *conn) wake(to phase) {
	if c.phase.Swap(to) == phaseEvicted {
		c.mu.Lock() // the eviction has then set its deadline
		c.reads.forget()
		c.readTimed = false
		c.mu.Unlock()
	}
}

func (c *conn) onEngine() bool { return c.socket != nil && !c.socket.Detached() }

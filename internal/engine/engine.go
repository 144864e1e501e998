// Package engine serves sockets from epoll loops, so that an idle connection needs no goroutine
// and no buffer, and a busy one no system call that fails. It knows nothing of HTTP, and imports
// nothing of brisk.
//
// Each loop has a poller, a queue of connections that need attention, and workers. One worker
// normally serves the whole queue. Before it starts on a connection with others waiting, it makes
// a spare worker runnable: if the first blocks or computes for long, the spare goes on with the queue.
package engine

import (
	"errors"
	"net"
	"syscall"
	"time"
)

// Options tunes a Listener.
type Options struct {
	// Sweep is how often the read deadlines of parked connections are checked.
	Sweep time.Duration
	// WorkerIdle is how long a worker with nothing to do is kept.
	WorkerIdle time.Duration
	// KeepAlive is applied to TCP connections, if it is enabled.
	KeepAlive net.KeepAliveConfig
	// HandedOff is called when a worker takes over a queue from one that is still busy. It must not block.
	HandedOff func()
}

// A Listener accepts connections onto a set of loops. It is for use by one goroutine.
type Listener interface {
	// Accept waits for a connection, which the caller must Start or Close.
	Accept() (Conn, error)
	// Release ends accepting. When the last connection has gone, the loops stop and the channel is closed.
	// A session that goes on after it has detached its connection is not waited for.
	Release() <-chan struct{}
}

// A Session is what the engine's user keeps for one connection.
type Session interface {
	// Run is called on a worker when there may be input, or the read deadline has passed, or the
	// connection was closed. It may block. It is not called again unless it ends with Conn.Park.
	Run()
	// HungUp is called during Run if the peer stops sending, and when the connection is closed. It must not block.
	HungUp()
}

// A Conn is a net.Conn that can also wait for input without a goroutine.
// Its methods are safe for concurrent use, but for those that say otherwise.
type Conn interface {
	net.Conn
	syscall.Conn
	CloseWrite() error
	SetLinger(seconds int) error

	// Start makes the first call of s.Run.
	Start(s Session)
	// Swap has s.Run called in place of the present session, whose last Run did not park and is done with the Conn.
	Swap(s Session)
	// WakeAfter sets the read deadline to d from now, or to none if d is not positive, and has the sweep run often
	// enough to notice it within an eighth of d. It may add half a second to 10 s or more. A waiting Read may miss the change.
	WakeAfter(d time.Duration)
	// TryWrite writes what the socket takes at once. It reports no error: a Write of the rest does.
	TryWrite(p []byte) int
	// SetPolling makes Read return ErrWouldBlock where it would wait. It is for Run's goroutine.
	SetPolling(on bool)
	// Receive is a Read for Run's goroutine that makes one try, and returns zero if that brings no bytes, whatever the reason.
	Receive(p []byte) int
	// Park arranges the next call of Run. Run must then return and touch nothing more.
	// If Park returns false, there may be input or an error: Run must Read instead.
	Park() bool
	// KeepPolling must be called before any goroutine but Run's own calls Park.
	KeepPolling()
	// JoinBatch says that Run is about to wait for an answer from the network, so that not too many start to before
	// one is read. It reports whether other connections were waiting for a worker when Run was called.
	JoinBatch() (othersQueued bool)
	// Waited returns how long the input has waited for Run, in the kernel or in the queue. It is for Run's goroutine.
	Waited() time.Duration
	// HasHungUp reports whether the peer has stopped sending. It asks the kernel if the loop may not know yet.
	HasHungUp() bool
	// WatchHangup makes sure that Session.HungUp will be called, and reports whether the peer has stopped sending already.
	WatchHangup() bool
	// Broken reports whether the connection has ended in both directions, as after a reset.
	Broken() bool
	// Detach moves the socket to Go's own poller and returns it as a *net.TCPConn or *net.UnixConn.
	// From then on the Conn forwards to that, and never returns ErrWouldBlock.
	Detach() (net.Conn, error)
	// Detached reports whether Detach has succeeded.
	Detached() bool
}

// ErrUnsupported is what Listen returns for a listener or a system that the engine cannot serve.
var ErrUnsupported = errors.New("brisk: the engine needs a TCP or Unix listener on Linux")

// ErrWouldBlock is a polling Read's answer when there is no input. It is temporary, so crypto/tls survives it.
var ErrWouldBlock net.Error = wouldBlock{}

type wouldBlock struct{}

func (wouldBlock) Error() string   { return "brisk: no input yet" }
func (wouldBlock) Timeout() bool   { return false }
func (wouldBlock) Temporary() bool { return true }

// Package exchange is the life of a request, from its parsed head to the end of its response, and all of
// the server's policy: limits, timeouts, refusals, panics, cancellation, outcomes and what a shutdown does to it.
//
// A driver implements [Transport] for its protocol, and calls [Runner.Serve] for each request.
// The package imports message and the packages below it.
package exchange

import (
	"io"
	"net"

	"github.com/brisk/brisk/internal/wire/fields"
)

// A Transport carries one request at a time for a [Runner]. It frames and moves bytes, and decides nothing.
// Before it waits for the peer it takes the deadline from Runner.Reads or Runner.Writes.
//
// The methods that write are called by one goroutine at a time, and so are those that read; the two may overlap.
// DeadlineChanged, WatchPeer and Abort may be called from any goroutine, beside the others.
type Transport interface {
	// ReadBody reads the request's body. At its end it stores the trailers in the request's header, and
	// returns io.EOF, with the last bytes if it can. It may be called again after a timeout.
	ReadBody(p []byte) (int, error)
	// Pending returns how many bytes of the body wait to be read, and how many the framing has announced.
	// Either may be too low.
	Pending() (arrived, announced int)

	// WriteInterim sends a 1xx response at once, if the protocol has them.
	WriteInterim(status int, list []fields.Field) error
	// WriteHead starts the response: its header and the first part of its body. With end it is complete.
	// An *Unsupported error means that nothing was written.
	WriteHead(data []byte, end bool) error
	// Write adds to the body. With end the trailers follow, and the response is complete.
	Write(data []byte, end bool) error
	// Flush sends what is buffered. An error means that the peer can get nothing more.
	Flush() error
	// End closes the request, and returns the first cause of its failure. If err is not nil,
	// a response that is incomplete must be seen to be so. After a panic End may be called twice.
	End(err error) error

	// DeadlineChanged says that the handler has set the deadline of Runner.Reads or Runner.Writes.
	DeadlineChanged(*Timer) error
	// WatchPeer asks for a call of Runner.PeerLeft or Runner.Interrupt if the peer leaves, or has left.
	WatchPeer()
	// Abort cuts off the response at once, and makes its writes fail.
	Abort(cause error)
	// Hijack gives up the connection, with the input that was read ahead, or returns an *Unsupported error.
	Hijack(Takeover) (net.Conn, error)
}

// A SocketTransport is a Transport whose request has a socket to itself, as in HTTP/1.
type SocketTransport interface {
	// SendFile has the kernel send the first length bytes of stream, and returns how many it sent.
	// It returns errors.ErrUnsupported, with nothing consumed, if the stream or the socket does not allow that.
	SendFile(stream io.Reader, length int64) (int64, error)
	// LendConn returns the connection for the handler to use as it likes.
	LendConn() net.Conn
	// HalfClosed reports, of a peer that has left, whether it may only have stopped sending.
	HalfClosed() bool
	// JoinBatch says that the handler is about to wait for an answer from the network.
	// It reports whether other connections were waiting to be served when this request began.
	JoinBatch() (othersQueued bool)
}

// A Takeover says how a connection is hijacked.
type Takeover struct {
	// Respond, unless it is nil, writes the response that goes first.
	Respond func() error
	// KeepPoller leaves the socket on the engine. Otherwise it moves to Go's poller.
	KeepPoller bool
	// InHandler means that the handler itself takes the connection, and may not return for a long time.
	InHandler bool
}

// Unsupported is the error of a Transport that cannot do what the handler asked.
// The server logs it, and answers with Status and Text in place of the handler's response.
type Unsupported struct {
	Reason string
	Status int
	Text   string
}

func (e *Unsupported) Error() string { return "brisk: " + e.Reason }

// Content says whether a response's body is sent.
type Content uint8

// The kinds of Content.
const (
	ContentSent     Content = iota
	ContentRuledOut         // by the method or the status, as the peer knows
	ContentSkipped          // by Response.SkipBody, though the peer expects it
)

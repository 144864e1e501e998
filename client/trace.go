package client

import (
	"context"
	"crypto/tls"
	"net"
	"time"

	"github.com/brisk/brisk/message"
)

// A Trace is told of the phases of a call. Any hook may be nil. Hooks run on the caller's goroutine,
// in the order below, and again for each retry and redirect. A call that reuses a connection starts at GotConn.
type Trace struct {
	// DNSDone follows a lookup by the default dialer, whether or not its cache had the answer.
	DNSDone func(host string, took time.Duration, err error)

	// ConnectDone follows a dial. With the default dialer the time leaves out the lookup.
	ConnectDone func(addr string, took time.Duration, err error)

	// TLSDone follows a handshake.
	TLSDone func(state tls.ConnectionState, took time.Duration, err error)

	// GotConn precedes the sending of the request. It must not read, write or close conn.
	GotConn func(conn net.Conn, reused bool)

	// FirstByte follows the first byte of the answer. The time counts from the start of the call.
	FirstByte func(took time.Duration)

	// Informational is given each 1xx response before the final one. The header is valid until it returns.
	Informational func(header *message.ResponseHeader)
}

type traceKey struct{}

// WithTrace returns a context that has DoContext report to trace, in place of the client's own Trace.
func WithTrace(ctx context.Context, trace *Trace) context.Context {
	return context.WithValue(ctx, traceKey{}, trace)
}

// noTrace stands in for a nil Trace.
var noTrace Trace

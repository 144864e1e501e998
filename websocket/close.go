package websocket

import (
	"context"
	"errors"
	"io"
	"net"
	"time"
	"unicode/utf8"

	"github.com/brisk/brisk/internal/positive"
)

const (
	// closeTimeout limits each half of a closing handshake, where nothing else does.
	closeTimeout = 5 * time.Second
	// lingerTime is how long a peer that broke the protocol gets to take our Close frame.
	lingerTime = time.Second
	maxReason  = maxControlPayload - 2
)

var (
	errCloseCode   = errors.New("brisk: this WebSocket close code may not be sent")
	errCloseReason = errors.New("brisk: a WebSocket close reason must be UTF-8 of at most 123 bytes")
)

// Close sends a Close frame, waits for the peer's, and closes the connection. Messages that arrive
// meanwhile may be dropped. If ctx has no deadline, it waits for ReadTimeout or else for 5 s.
// On a connection of [Serve] it returns once the frame is sent, and OnClose follows within that time.
//
// It fails only if the connection stays open: code or reason may not be sent, or the frame's turn
// did not come in time. How the connection ended is the cause of [Conn.Context].
func (c *Conn) Close(ctx context.Context, code StatusCode, reason string) error {
	if !code.sendable() {
		return errCloseCode
	}
	if len(reason) > maxReason || !utf8.ValidString(reason) {
		return errCloseReason
	}
	if err := c.sendClose(ctx, CloseError{reason, code}); err != nil && !c.closeSent.Load() && c.closed() == nil {
		return err
	}
	if c.driver != nil {
		c.driver.awaitClose(ctx)
	} else {
		c.awaitClose(ctx)
	}
	return nil
}

// CloseNow closes the connection without a word to the peer. It returns nil, also for a closed one.
func (c *Conn) CloseNow() error {
	_ = c.abort(net.ErrClosed)
	return nil
}

func (c *Conn) sendClose(ctx context.Context, why CloseError) error {
	ctx, cancel := withDeadline(ctx, c.writeTimeout, closeTimeout)
	defer cancel()
	if c.outbox().Pending() {
		_ = c.flushPublished(ctx) // what fails it fails the Close frame too
	}
	return c.writeControl(ctx, opClose, why.payload())
}

// awaitClose returns when the connection is closed: by the peer's Close frame, whoever reads it, or by the time limit.
func (c *Conn) awaitClose(ctx context.Context) {
	ctx, cancel := withDeadline(ctx, c.readTimeout, closeTimeout)
	defer cancel()
	if err := c.reads.begin(ctx, -1); err != nil {
		_ = c.abort(err)
		return
	}
	defer c.reads.end()
	c.dropFrames()
}

// withDeadline gives a context that has no deadline one: after timeout if that is positive, or else after fallback.
func withDeadline(ctx context.Context, timeout, fallback time.Duration) (context.Context, context.CancelFunc) {
	if _, ok := ctx.Deadline(); ok {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, positive.Or(timeout, fallback))
}

// answerClose completes the handshake once the peer's Close frame has been read.
func (c *Conn) answerClose(theirs CloseError) error {
	cause := c.blame(theirs)
	defer time.AfterFunc(closeTimeout, c.timedOut).Stop()
	_ = c.writeControl(context.Background(), opClose, CloseError{Code: theirs.Code}.payload()) // refused if ours came first
	c.nc.Close()                                                                               // TLS has a goodbye of its own
	return c.abort(cause)
}

// fail closes the connection because of what the peer sent (RFC 6455, 7.1.7). fault is a CloseError.
// It drops input for a while, because closing over unread input can destroy the Close frame.
func (c *Conn) fail(fault error) error {
	cause := c.blame(fault)
	defer time.AfterFunc(lingerTime, c.timedOut).Stop()
	if c.writeControl(context.Background(), opClose, fault.(CloseError).payload()) == nil {
		if half, ok := c.nc.(interface{ CloseWrite() error }); ok {
			half.CloseWrite()
		}
		_, _ = io.Copy(io.Discard, c.nc) // ends when either side closes
	}
	return c.abort(cause)
}

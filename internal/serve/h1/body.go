package h1

import (
	"io"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/serve/socket"
)

const (
	// directRead is the least that is read straight to its destination rather than through the input buffer.
	directRead = 4 << 10

	// The most of an unwanted body that is read and dropped to keep its connection open, and the time for that.
	maxSkipped = 64 << 10
	skipTime   = 30 * time.Second
)

// Pending implements exchange.Transport.
func (w *workspace) Pending() (arrived, announced int) { return len(w.buffered()), w.body.Ahead() }

// ReadBody implements exchange.Transport. It may return no bytes, after it has passed over framing.
func (w *workspace) ReadBody(p []byte) (int, error) {
	n, err := w.readPiece(p)
	if w.bodyFailed = err != nil; w.bodyFailed {
		if !errs.IsTimeout(err) {
			w.PeerLeft()
		}
		return n, cutShort(err)
	}
	if !w.body.Done() {
		return n, nil
	}
	w.uploading.Store(false)
	w.conn.watchAgain()
	return n, io.EOF
}

func (w *workspace) readPiece(p []byte) (int, error) {
	c := w.conn
	if len(w.buffered()) == 0 {
		// Earlier responses must not wait for this body. For a streamed one, readHead has sent them.
		if !c.Config.StreamBodies {
			if err := w.Flush(); err != nil {
				return 0, err
			}
		}
		for changed := true; changed; { // a handler may set the deadline meanwhile
			deadline, _ := w.Reads.Deadline()
			changed = c.ReadBy(deadline)
		}
		w.waitedForBody = true
		if ahead := min(w.body.Ahead(), len(p)); ahead >= directRead {
			n, err := c.read(p[:ahead])
			w.body.Skip(n)
			return n, err
		}
		if err := w.fill(); err != nil {
			return 0, err
		}
	}
	data, consumed, err := w.body.Next(w.buffered(), len(p))
	w.consumed += consumed
	return copy(p, data), err
}

// canSkipBody ends the handler's reads, and reports whether the connection can go on to another request.
// It passes over what has arrived of the body, because only that shows where a chunked one ends.
func (w *workspace) canSkipBody() bool {
	if !w.EndUpload() {
		return false
	}
	for !w.bodyFailed && !w.body.Done() && len(w.buffered()) > 0 {
		_, consumed, err := w.body.Next(w.buffered(), maxSkipped)
		w.consumed, w.bodyFailed = w.consumed+consumed, err != nil
	}
	return !w.bodyFailed && (w.body.Done() || !w.chunked && w.body.Ahead() <= maxSkipped)
}

// skipBody reads and drops the rest of a body that canSkipBody has allowed. It returns nil if the connection can go on.
func (w *workspace) skipBody() error {
	c := w.conn
	if !w.body.Done() {
		if err := w.Flush(); err != nil {
			return err
		}
		c.Phase.Store(socket.Waiting) // it has its answer, so a shutdown need not wait long
		defer c.Phase.Store(socket.Active)
		c.ReadBy(time.Now().Add(skipTime))
	}
	for !w.body.Done() {
		w.consumed = len(w.in)
		if w.fill() != nil {
			c.Unread = true
			return socket.ErrDone
		}
		_, w.consumed, _ = w.body.Next(w.in, maxSkipped) // a body with a length has no framing to get wrong
	}
	c.skipBlankLine()
	return nil
}

package client

import (
	"errors"
	"io"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/message"
)

// maxInlineBody is the largest body that goes in one write with its head, on the caller's goroutine.
// Socket buffers take that much, so an early answer cannot leave the write stuck.
const maxInlineBody = 64 << 10

// errCutOff means that a write failed half way. The server may have answered before it hung up.
var errCutOff = errors.New("brisk: request cut off")

// send writes the request, or starts an upload that does. It returns errStale if another connection is needed.
func (x *exchange) send(call *call, req *message.Request, body *msgstate.Body, outlivesCall bool) error {
	c, head := x.conn, msgstate.RequestHeadOf(&req.Header)
	x.last = head.Close || c.host.MaxConnDuration > 0 && call.start.since(c.created) >= c.host.MaxConnDuration
	asked := head.Close
	head.Close = x.last
	c.out = c.appendHead(c.out[:0], head)
	head.Close = asked

	waits := head.Length != 0 && head.ExpectsContinue()
	if waits || !body.InMemory() || len(body.Bytes()) > maxInlineBody {
		if c.reused && !c.isLive(call.start, false) {
			return errStale
		}
		x.upload = startUpload(c, head, body, waits, outlivesCall)
		return nil
	}

	if head.Length != 0 {
		c.out = appendBody(c.out, &head.Header, body.Bytes())
	}
	if call.relay != nil {
		call.relay.AwaitTurn()
	}
	var err error
	switch {
	case !c.reused:
		err = c.write(0)
	case c.socket != nil && !c.holdsTLSData():
		err = c.socket.sendAndWait()
	case c.socket == nil && c.isLive(call.start, head.IsIdempotent()):
		err = c.write(0)
	default:
		err = errStale
	}
	if err == errCutOff {
		x.last, x.timed = true, true
		return nil
	}
	return err
}

// appendBody appends content in the framing that h declares.
func appendBody(dst []byte, h *fields.Header, content []byte) []byte {
	if h.Length == fields.Chunked {
		return http1.AppendLastChunk(http1.AppendChunk(dst, content), h)
	}
	return append(mem.Grow(dst, len(content)), content...)
}

// write sends what is left of c.out within WriteTimeout, and starts ReadTimeout.
func (c *conn) write(sent int) (err error) {
	if sent < len(c.out) {
		c.startWriting()
		var n int
		n, err = c.net.Write(c.out[sent:])
		sent += n
		if err == nil && sent < len(c.out) {
			err = io.ErrShortWrite
		}
	}
	c.trimOut()
	c.stopWriting(err)
	switch {
	case err == nil || errs.IsTimeout(err):
		return err
	case sent > 0:
		return errCutOff
	case c.reused:
		return errStale
	}
	return err
}

func (c *conn) startWriting() {
	if timeout := c.host.WriteTimeout; timeout > 0 {
		c.watchdog.set(writeLimit, after(timeout))
	}
}

// stopWriting starts the wait for the answer, which is short if the connection has failed.
func (c *conn) stopWriting(failure error) {
	if c.host.WriteTimeout > 0 {
		c.watchdog.set(writeLimit, never)
	}
	if timeout := c.host.ReadTimeout; timeout > 0 {
		c.watchdog.set(readLimit, after(timeout))
	} else if failure != nil {
		c.watchdog.set(readLimit, after(answerAfterFailure))
	}
}

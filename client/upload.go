package client

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

const (
	// continueTimeout is how long a body waits for "100 Continue" before it goes anyway.
	continueTimeout = time.Second

	// After a whole response, an unfinished upload gets this long if it was accepted, or else refused.
	acceptedGrace = time.Second
	refusedGrace  = 10 * time.Millisecond

	// answerAfterFailure is how long an answer is awaited on a connection that has failed a write.
	answerAfterFailure = 5 * time.Second
)

var errUploadStopped = errors.New("brisk: the call ended before its body was sent")

// An upload sends a large or streamed request on a goroutine of its own, so that the caller can read an early answer.
type upload struct {
	uploadSource
	conn     *conn
	length   int
	verdict  chan bool // whether to send the body; nil unless the request asked
	accepted bool      // the answer was a success; the caller's alone

	mu     sync.Mutex
	header *fields.Header // the request's, for trailers that the stream sets, until detach
	tail   []byte         // the end of a chunked body, from then on

	writeErr error
	err      error // set before done is closed
}

// startUpload sends the head in c.out, and then body. It takes a stream away from the request.
func startUpload(c *conn, head *fields.RequestHeader, body *msgstate.Body, waits, outlivesCall bool) *upload {
	u := &upload{conn: c, length: head.Length, header: &head.Header}
	u.take(body, outlivesCall)
	if waits {
		u.verdict = make(chan bool, 1)
	}
	go u.run()
	return u
}

func (u *upload) run() {
	defer close(u.done)
	c := u.conn
	c.startWriting()
	u.err = u.send()
	u.release(u.err)
	switch {
	case u.err == nil || u.err == errUploadStopped:
		c.stopWriting(nil)
	case u.writeErr == nil:
		c.watchdog.abort(u.err) // the stream failed, and the server would wait for the rest
	case errs.IsTimeout(u.writeErr):
		c.watchdog.abort(ErrTimeout)
	default:
		c.stopWriting(u.writeErr)
	}
}

func (u *upload) send() (err error) {
	defer catchStreamPanic(&err)
	c := u.conn
	_, err = u.Write(c.out)
	c.trimOut()
	if err != nil {
		return err
	}
	if u.verdict != nil {
		select {
		case proceed := <-u.verdict:
			if !proceed {
				return errUploadStopped
			}
		case <-time.After(continueTimeout):
		}
	}

	if u.length >= 0 {
		return msgstate.Pour(u, u.reader, u.length)
	}
	w := c.host.writerTo(u)
	defer c.host.ReleaseWriter(w)
	if err := msgstate.PourChunks(w, u.reader); err != nil {
		return err
	}
	u.detach()
	if source, ok := u.reader.(msgstate.TrailerSource); ok {
		u.tail = http1.AppendLastChunk(nil, source.Trailers())
	}
	_, err = u.Write(u.tail)
	return err
}

// Write tells a failure of the connection apart from one of the stream.
func (u *upload) Write(p []byte) (int, error) {
	u.writing.Store(true)
	n, err := u.conn.net.Write(p)
	u.writing.Store(false)
	u.writeErr = cmp.Or(u.writeErr, err)
	return n, err
}

// detach takes the last thing that the upload needs from the request.
func (u *upload) detach() {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.header != nil && u.length == fields.Chunked {
		u.tail = http1.AppendLastChunk(nil, u.header)
	}
	u.header = nil
}

// decide tells a body that waits for leave whether to go. Only the first verdict counts.
func (u *upload) decide(proceed bool) {
	select {
	case u.verdict <- proceed:
	default:
	}
}

// end waits for the upload or stops it, and reports whether all of it was sent.
func (u *upload) end(answered bool) bool {
	u.decide(false)
	if answered {
		grace := refusedGrace
		if u.accepted {
			grace = acceptedGrace
		}
		if u.endsWithin(grace) {
			return u.err == nil
		}
	}
	u.conn.watchdog.abort(errUploadStopped)
	u.detach()
	u.stop()
	return false
}

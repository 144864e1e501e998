package client

import (
	"bytes"
	"io"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
)

// maxReplay is how much of a body stream is copied, so that a request which the server refuses can be sent again.
const maxReplay = 64 << 10

// An http2Upload feeds a stream or a file to a call, on a goroutine of its own.
//
// If the server refuses the call, the goroutine goes on, since it may be in a Read that nothing can interrupt.
// It then writes to a pipe, and the request's new body is the copy of what was sent, followed by that pipe.
type http2Upload struct {
	uploadSource
	call  *http2Call
	taken chan struct{} // the call is ready for more content, or over

	// The connection's lock guards these.
	replayable bool           // copied has all that the call was given
	copied     []byte         // from the pool
	poured     bool           // all of the body has been read
	replay     io.Reader      // the new body of a refused request
	rest       *io.PipeWriter // feeds replay
}

func (u *http2Upload) run(length int) {
	defer close(u.done)
	err := u.pour(length)
	u.release(err)
	x := u.call
	x.h2.mu.Lock()
	defer x.h2.unlock()
	u.poured = true
	switch {
	case u.rest != nil:
		u.rest.CloseWithError(err)
	case err != nil:
		x.abort(err)
	case !x.over:
		if source, ok := u.reader.(msgstate.TrailerSource); ok {
			x.trailing = source.Trailers()
		}
		x.unsent, x.last = nil, true
		x.push()
	}
}

func (u *http2Upload) pour(length int) (err error) {
	defer catchStreamPanic(&err)
	if _, err := u.Write(nil); err != nil { // the stream is not read while the body is held
		return err
	}
	return msgstate.Pour(u, u.reader, length)
}

// Write returns when all of p is in frames, or has been passed on to the replay.
func (u *http2Upload) Write(p []byte) (int, error) {
	u.writing.Store(true)
	defer u.writing.Store(false)
	x, h2, left := u.call, u.call.h2, p
	h2.mu.Lock()
	if len(p) > 0 && !x.over {
		u.keepCopy(p)
		x.unsent, left = p, nil
		x.startSending()
	}
	for !x.over && (x.held || len(x.unsent) > 0) {
		h2.unlock()
		<-u.taken
		h2.mu.Lock()
	}
	over, rest := x.over, u.rest
	h2.unlock()
	if rest != nil {
		_, err := rest.Write(left)
		over = err != nil
	}
	if over {
		return 0, errUploadStopped
	}
	return len(p), nil
}

// keepCopy, dropCopy, mayKeep and startReplay need the connection's lock.

func (u *http2Upload) keepCopy(p []byte) {
	if u.replayable && len(u.copied)+len(p) <= maxReplay && u.mayKeep(len(u.copied)+len(p)) {
		u.copied = append(mem.Grow(u.copied, len(p)), p...)
	} else {
		u.dropCopy()
	}
}

func (u *http2Upload) dropCopy() {
	mem.Put(u.copied)
	u.copied, u.replayable = nil, false
	u.mayKeep(0)
}

func (u *http2Upload) mayKeep(n int) bool {
	source, limited := u.reader.(msgstate.Budgeted)
	return !limited || source.Keep(n)
}

func (u *http2Upload) startReplay() {
	if !u.replayable {
		return
	}
	pipe, rest := io.Pipe()
	if u.poured {
		rest.Close()
	}
	r := &replay{io.MultiReader(bytes.NewReader(u.copied), pipe), pipe, u}
	u.replay, u.rest, u.copied = r, rest, nil
	if source, ok := u.reader.(msgstate.TrailerSource); ok {
		u.replay = trailedReplay{r, source}
	}
}

// A replay is the body stream of a refused request, from its start again.
type replay struct {
	io.Reader
	pipe   *io.PipeReader
	upload *http2Upload
}

// CloseWithError implements msgstate.Interrupter.
func (r *replay) CloseWithError(error) error {
	r.pipe.Close()
	r.upload.stop()
	return nil
}

type trailedReplay struct {
	*replay
	msgstate.TrailerSource
}

// closeReplay ends the goroutine behind a replay that no connection has taken. A proxy's is
// left open, since the proxy tries another backend with it, and closes it in the end.
func (c *call) closeReplay(body *msgstate.Body) {
	if _, ok := body.Stream.(*replay); ok && c.relay == nil {
		_ = body.CloseStream(errUploadStopped) // it cannot fail
	}
}

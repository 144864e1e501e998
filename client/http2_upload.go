package client

import (
	"github.com/brisk/brisk/internal/msgstate"
)

// A muxUpload feeds a stream or a file to a call, on a goroutine of its own.
type muxUpload struct {
	uploadSource
	call  *muxCall
	taken chan struct{} // the call is ready for more content, or over
}

func (u *muxUpload) run(length int) {
	defer close(u.done)
	err := u.pour(length)
	u.release(err)
	x := u.call
	x.mux.mu.Lock()
	defer x.mux.unlock()
	if err != nil {
		x.abort(err)
	} else if !x.over {
		if source, ok := u.reader.(msgstate.TrailerSource); ok {
			x.trailing = source.Trailers()
		}
		x.unsent, x.last = nil, true
		x.push()
	}
}

func (u *muxUpload) pour(length int) (err error) {
	defer catchStreamPanic(&err)
	if _, err := u.Write(nil); err != nil { // the stream is not read while the body is held
		return err
	}
	return msgstate.Pour(u, u.reader, length)
}

// Write returns when all of p is in frames.
func (u *muxUpload) Write(p []byte) (int, error) {
	u.writing.Store(true)
	defer u.writing.Store(false)
	x, m := u.call, u.call.mux
	m.mu.Lock()
	defer m.unlock()
	if len(p) > 0 && !x.over {
		x.unsent = p
		x.offer()
	}
	for !x.over && (x.held || len(x.unsent) > 0) {
		m.unlock()
		<-u.taken
		m.mu.Lock()
	}
	if x.over {
		return 0, errUploadStopped
	}
	return len(p), nil
}

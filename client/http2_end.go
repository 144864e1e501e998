package client

import (
	"io"

	"github.com/brisk/brisk/internal/wire/http2"
)

// abandon ends a call whose caller will not be back. It takes the lock itself.
func (x *muxCall) abandon() {
	x.mux.mu.Lock()
	if x.stream.ID == 0 && !x.over {
		x.mux.reserved--
	}
	x.abort(errUploadStopped)
	x.mux.unlock()
	if x.upload != nil {
		x.upload.stop()
	}
}

// finish ends the call, and resets its stream if that is still open.
func (x *muxCall) finish() {
	if x.over {
		return
	}
	m := x.mux
	m.wire.Reset(&x.stream, http2.Cancel)
	if x.link.member != nil {
		m.senders.remove(&x.link)
	}
	x.over, x.trailing, x.resp, x.unsent = true, nil, nil, nil
	if x.upload != nil {
		signal(x.upload.taken)
	}
	if x.asleep {
		m.waking++
	}
	signal(x.wake)
	m.callEnded()
}

// abort ends the call for a reason of the caller's own. After a whole response that only stops the upload.
func (x *muxCall) abort(err error) {
	if !x.over && !x.whole {
		x.err = err
		x.inbox.drop()
	}
	x.finish()
}

// fail ends the call for a fault of the server or the connection. What has arrived of a body can still be read.
func (x *muxCall) fail(err error) {
	if !x.over && !x.whole {
		phase := phaseHead
		if x.headed {
			phase = phaseBody
		}
		if err == io.EOF && x.responses > 0 {
			err = io.ErrUnexpectedEOF
		}
		x.err = x.mux.conn.describe(phase, err)
	}
	x.finish()
}

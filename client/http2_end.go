package client

import (
	"io"

	"github.com/brisk/brisk/internal/wire/http2"
)

// abandon ends a call whose caller will not be back. It takes the lock itself.
func (x *http2Call) abandon() {
	x.h2.mu.Lock()
	if x.stream.ID == 0 && !x.over {
		x.h2.reserved--
	}
	x.abort(errUploadStopped)
	x.h2.unlock()
	if x.upload != nil {
		x.upload.stop()
	}
}

// finish ends the call, and resets its stream if that is still open.
func (x *http2Call) finish() {
	if x.over {
		return
	}
	h2 := x.h2
	h2.wire.Reset(&x.stream, http2.Cancel)
	if x.link.member != nil {
		h2.senders.remove(&x.link)
	}
	x.over, x.trailing, x.resp, x.unsent = true, nil, nil, nil
	if x.upload != nil {
		signal(x.upload.taken)
	}
	if x.asleep {
		h2.waking++
	}
	signal(x.wake)
	h2.callEnded()
}

// abort ends the call for a reason of the caller's own. After a complete response that only stops the upload.
func (x *http2Call) abort(err error) {
	if !x.over && !x.complete {
		x.err = err
		x.bodyBuffer.drop()
	}
	x.finish()
}

// fail ends the call for a fault of the server or the connection. What has arrived of a body can still be read.
func (x *http2Call) fail(err error) {
	if !x.over && !x.complete {
		phase := phaseHead
		if x.hasHeader {
			phase = phaseBody
		}
		if err == io.EOF && x.responses > 0 {
			err = io.ErrUnexpectedEOF
		}
		x.err = x.h2.conn.describe(phase, err)
	}
	x.finish()
}

// failOrRefuse is fail that, with refused, lets the request be sent again because the server has not processed it.
func (x *http2Call) failOrRefuse(err error, refused bool) {
	x.refused = refused && x.responses == 0
	if x.refused && x.upload != nil {
		x.upload.startReplay()
	}
	x.fail(err)
}

package exchange

import (
	"errors"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/message"
)

const (
	// bodyGrowth bounds a body's buffer at this many times the bytes that have arrived.
	bodyGrowth = 4
	// spoolPiece is how much of a body that goes to disk is written at a time.
	spoolPiece = 256 << 10
)

// ErrUploadEnded is the error of a read of a request's body after its response has ended.
var ErrUploadEnded = errors.New("brisk: the request body was read after its response had ended")

// errUnwanted means that Hooks.Expect has refused the body, and set the status.
var errUnwanted = errors.New("the request's body is not wanted")

// A storageError is a failure to store an upload, which is the server's fault and not the peer's.
type storageError struct{ error }

func (e storageError) Unwrap() error { return e.error }

// receiveBody reads a body of at most limit bytes into the request, or gives the request a stream for one of any size.
func (r *Runner) receiveBody(limit int) error {
	x, cfg := r.X, r.config
	h := x.requestHead
	if h.Length > limit && !cfg.StreamBodies {
		return errs.BodyTooLarge
	}
	if h.ExpectsContinue() && !cfg.LazyContinue {
		if err := r.answerExpectation(); err != nil {
			return err
		}
	}
	if r.Reads.timeout > 0 {
		r.Reads.Start(time.Now())
	}
	switch {
	case h.Length == 0 && !r.EndPending:
		if cfg.StreamBodies && h.Sized {
			x.requestState.Body.Stream = noBody{}
		}
	case cfg.StreamBodies:
		r.upload = &upload{runner: r}
		r.upload.short.Store(h.Length > 0 && h.Length <= msgstate.MaxShortBody)
		x.requestState.Body.Stream = r.upload
	default:
		if err := r.readBody(limit); err != nil {
			return err
		}
		return x.checkFormValues(limit)
	}
	return nil
}

func (r *Runner) answerExpectation() error {
	if expect := r.config.Expect; expect != nil {
		if status := expect(r.X); status != message.StatusContinue {
			r.config.Count.RejectedExpectation.Add(1)
			r.X.Response.SetStatusCode(status)
			return errUnwanted
		}
	}
	return r.sendInterim(message.StatusContinue, nil)
}

// readBody reads the whole body into the request. Its memory follows the bytes that arrive, not the declared length.
func (r *Runner) readBody(limit int) error {
	x := r.X
	body, declared := &x.requestState.Body, x.requestHead.Length
	most := declared
	if declared == fields.Chunked {
		most = math.MaxInt
	}
	counted := -1 // how much of the buffer the budget knows of; none of a small body that has arrived
	for total := 0; ; {
		arrived, announced := r.transport.Pending()
		if counted < 0 && most > min(total+arrived, FreeSize) {
			if counted = cap(body.Buffer); !r.Memory.Charge(WaitCost + counted + len(x.requestHead.Raw)) {
				if declared > FreeSize {
					return ErrNoMemory
				}
				r.starved = true
				r.Reads.set(time.Now().Add(BriefWait), false)
			}
		}
		if announced > limit-total {
			return errs.BodyTooLarge
		}
		if len(body.Buffer) == cap(body.Buffer) && total < most {
			if err := r.makeRoom(arrived, max(declared, total+1), most-total, &counted); err != nil {
				return err
			}
		}
		room := body.Buffer[len(body.Buffer):cap(body.Buffer)]
		if total == most {
			room = x.scratch[:] // only the end is still to come
		}
		n, err := r.transport.ReadBody(room)
		if total += n; total > min(limit, most) {
			return errs.BodyTooLarge
		}
		body.Buffer = body.Buffer[:len(body.Buffer)+n]
		if err == io.EOF {
			return spill(body)
		} else if r.starved && errs.IsTimeout(err) {
			return ErrNoMemory
		} else if err != nil {
			return err
		}
	}
}

// makeRoom grows or empties the full buffer of a body that has at least size bytes, of which at most left are to come.
// Of those, waiting have arrived.
func (r *Runner) makeRoom(waiting, size, left int, counted *int) (err error) {
	body := &r.X.requestState.Body
	have := len(body.Buffer)
	if body.Spool == nil && size > msgstate.SpoolThreshold && have >= spoolPiece && r.spools() {
		if body.Spool, err = msgstate.NewSpool(); err != nil {
			return storageError{err}
		}
	}
	if body.Spool != nil {
		return spill(body)
	}
	want := mem.Capacity(have + max(1, min(left, bodyGrowth*(have+waiting)-have)))
	if *counted >= 0 {
		whole := -1
		if r.X.requestHead.Length >= 0 && (size <= msgstate.SpoolThreshold || !r.spools()) {
			whole = mem.Capacity(size)
		}
		if want, err = r.Memory.Grow(*counted, want, whole, r.starve); err != nil {
			return err
		}
		*counted = want
	}
	grown := append(mem.Get(want), body.Buffer...)
	mem.Put(body.Buffer)
	body.Buffer = grown
	return nil
}

// starve notes a wait for memory, and returns a channel that is closed if the request is cancelled.
func (r *Runner) starve() <-chan struct{} {
	r.starved = true
	return r.X.Context().Done()
}

func (r *Runner) spools() bool {
	return !r.config.NoSpooling && len(r.X.Request.Header.MultipartFormBoundary()) > 0
}

// spill moves the buffer of a body that goes to disk to its file.
func spill(body *msgstate.Body) error {
	if body.Spool == nil {
		return nil
	}
	_, err := body.Spool.Write(body.Buffer)
	body.Buffer = body.Buffer[:0]
	if err != nil {
		return storageError{err}
	}
	return nil
}

// noBody is the stream of a request that declares an empty body.
type noBody struct{}

func (noBody) Read([]byte) (int, error) { return 0, io.EOF }

// An upload is a request body that the handler reads itself, from any goroutine.
// Each request has its own, so that one that is kept too long cannot reach the next request's bytes.
type upload struct {
	runner   *Runner
	ended    atomic.Bool // the response has, so no read may begin
	short    atomic.Bool
	answered atomic.Bool // a part of the response has been written since the current read began

	mu  sync.Mutex // held during a read; guards err
	err error
}

// IsShort implements msgstate.ShortBody.
func (u *upload) IsShort() bool { return u.short.Load() }

func (u *upload) Read(p []byte) (n int, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.err == nil && u.ended.Load() {
		return 0, ErrUploadEnded
	}
	u.short.Store(false)
	for n == 0 && len(p) > 0 && u.err == nil {
		u.answered.Store(false)
		n, u.err = u.runner.transport.ReadBody(p)
		// A peer that takes the response is alive, and may well have nothing to say: it is a two-way stream.
		if errs.IsTimeout(u.err) && u.answered.Load() {
			if _, renewable := u.runner.Reads.Deadline(); renewable {
				u.err = nil
			}
		}
		if u.err == ErrNoMemory {
			u.runner.config.Count.RejectedMemory.Add(1)
		}
		// On a socket of its own, nothing reads any more that could notice a disconnect.
		if _, alone := u.runner.transport.(SocketTransport); alone && errs.IsTimeout(u.err) && !u.runner.config.PatientContext {
			u.runner.PeerLeft()
		}
	}
	if n > 0 {
		return n, nil
	}
	return 0, u.err
}

// broken reports whether a read has failed.
func (u *upload) broken() bool {
	if !u.mu.TryLock() {
		return false
	}
	defer u.mu.Unlock()
	return u.err != nil && u.err != io.EOF
}

// EndUpload lets the handler begin no more reads of the body. It reports false if one is still under way.
func (r *Runner) EndUpload() bool {
	if u := r.upload; u != nil {
		u.ended.Store(true)
		if !u.mu.TryLock() {
			return false
		}
		u.mu.Unlock()
	}
	return true
}

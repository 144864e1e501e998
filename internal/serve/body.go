package serve

import (
	"io"
	"math"
	"os"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

const (
	// directRead is the least that is read straight to its destination rather than through the input buffer.
	directRead = 4 << 10
	// bodyGrowth bounds a body's buffer at this many times the bytes that have arrived.
	bodyGrowth = 4
	// spoolPiece is how much of a body that goes to disk is written at a time.
	spoolPiece = 256 << 10
)

// A storageError is a failure to store an upload, which is the server's fault and not the peer's.
type storageError struct{ error }

func (e storageError) Unwrap() error { return e.error }

// readPiece makes one step through the body, and returns how many bytes of it are now in p. That may be none.
func (c *conn) readPiece(w *workspace, p []byte) (int, error) {
	if len(w.buffered()) == 0 {
		if c.epoch.bodiesLate.Load() && c.limits.ReadTimeout == 0 && c.reads.others.Load() != pinned {
			return 0, os.ErrDeadlineExceeded
		}
		c.armBody()
		if ahead := min(w.body.Ahead(), len(p)); ahead >= directRead {
			n, err := c.read(p[:ahead])
			w.body.Skip(n)
			return n, cutShort(err)
		}
		if err := c.fill(w); err != nil {
			return 0, cutShort(err)
		}
	}
	data, consumed, err := w.body.Next(w.buffered(), len(p))
	w.consumed += consumed
	return copy(p, data), err
}

// readBody reads the whole body into the request. Its memory follows the bytes that arrive, not the declared length.
func (c *conn) readBody() error {
	w := c.work
	body, declared := &w.x.requestState.Body, w.x.requestHead.Length
	total, most := 0, declared
	if declared == fields.Chunked {
		most = math.MaxInt
	}
	for !w.body.Done() {
		if len(w.buffered()) == 0 {
			if err := c.flush(); err != nil {
				return err
			}
		}
		if len(body.Buffer) == cap(body.Buffer) {
			if err := c.makeRoom(w.x, len(w.buffered()), max(declared, total+1), most-total); err != nil {
				return storageError{err}
			}
		}
		n, err := c.readPiece(w, body.Buffer[len(body.Buffer):cap(body.Buffer)])
		if err != nil {
			return err
		}
		body.Buffer, total = body.Buffer[:len(body.Buffer)+n], total+n
		if w.body.Ahead() > c.limits.MaxBodyBytes-total {
			return errs.BodyTooLarge
		}
	}
	return spillRest(body)
}

// spillRest completes a body that goes to disk.
func spillRest(body *msgstate.Body) error {
	if body.Spool != nil {
		if err := spill(body); err != nil {
			return storageError{err}
		}
	}
	return nil
}

// makeRoom grows or empties the full buffer of a body that has at least size bytes, of which at most left are to come.
// Of those, waiting have arrived.
func (c *conn) makeRoom(x *Exchange, waiting, size, left int) (err error) {
	body := &x.requestState.Body
	have := len(body.Buffer)
	if body.Spool == nil && size > msgstate.SpoolThreshold && have >= spoolPiece && c.spools(x) {
		if body.Spool, err = msgstate.NewSpool(); err != nil {
			return err
		}
	}
	if body.Spool != nil {
		return spill(body)
	}
	arrived := have + waiting
	body.Buffer = mem.Grow(body.Buffer, max(1, min(left, bodyGrowth*arrived-have)))
	return nil
}

func (c *conn) spools(x *Exchange) bool {
	return !c.config.NoSpooling && len(x.Request.Header.MultipartFormBoundary()) > 0
}

func spill(body *msgstate.Body) error {
	_, err := body.Spool.Write(body.Buffer)
	body.Buffer = body.Buffer[:0]
	return err
}

// noBody is the stream of a request that declares an empty body.
type noBody struct{}

func (noBody) Read([]byte) (int, error) { return 0, io.EOF }

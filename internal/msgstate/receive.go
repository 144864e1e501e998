package msgstate

import (
	"io"

	"github.com/brisk/brisk/internal/errs"
)

// SpoolThreshold is the size above which a multipart body is kept on disk.
const SpoolThreshold = 4 << 20

// Receive replaces the body with all of r. More than a positive limit is errs.BodyTooLarge, before anything
// is read if the framing tells. With spool, a body over SpoolThreshold goes to disk.
// After an error the body is what came before it.
func (b *Body) Receive(r *BodyReader, limit int, spool bool) error {
	b.Clear()
	b.present = true
	for size := 0; !r.Done(); {
		if limit > 0 && !r.untilClose && r.decoder.Ahead() > limit-size {
			return errs.BodyTooLarge
		}
		if len(b.Buffer) == cap(b.Buffer) {
			if err := b.makeRoom(r, spool); err != nil {
				return err
			}
		}
		n, err := r.Read(b.Buffer[len(b.Buffer):cap(b.Buffer)])
		size += n
		if limit > 0 && size > limit {
			return errs.BodyTooLarge
		}
		b.Buffer = b.Buffer[:len(b.Buffer)+n]
		if err != nil && err != io.EOF {
			return err
		}
	}
	if b.Spool != nil {
		return b.spill()
	}
	return nil
}

// makeRoom makes room in a full buffer. Its size follows the bytes that r has received, never those that it was promised.
func (b *Body) makeRoom(r *BodyReader, spool bool) error {
	if spool && len(b.Buffer) >= SpoolThreshold {
		return b.spill()
	}
	b.grow(max(1, min(r.decoder.Ahead(), r.source.Buffered())))
	return nil
}

// spill moves what is in the buffer to the end of the spool.
func (b *Body) spill() (err error) {
	if b.Spool == nil {
		if b.Spool, err = NewSpool(); err != nil {
			return err
		}
	}
	_, err = b.Spool.Write(b.Buffer)
	b.Buffer = b.Buffer[:0]
	return err
}

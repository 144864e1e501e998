package msgstate

import (
	"bytes"
	"io"
	"mime/multipart"

	"github.com/brisk/brisk/internal/mem"
)

// maxKeptBuffer is the largest buffer that stays with a message that is reset, so that small bodies touch no pool.
const maxKeptBuffer = 16 << 10

// Body is the content of a message, in one of four forms. At most one is in use.
type Body struct {
	Buffer []byte    // owned by the message; it comes from mem.Get and goes back to mem.Put
	Raw    []byte    // lent by the user, and never written to
	Stream io.Reader // read once; its length is the header's
	Spool  *Spool    // a large upload, on disk

	form    *multipart.Form // parsed from the body, whose end is that of its files
	replay  io.Reader       // stands in for the stream that the form has used up
	retired []byte          // an earlier Buffer that the user may still hold
	lent    bool            // the user may hold a slice of Buffer
	present bool            // a body was set, if only an empty one
}

// Bytes returns a body that is in memory.
func (b *Body) Bytes() []byte {
	if b.Raw != nil {
		return b.Raw
	}
	return b.Buffer
}

// Lend is Bytes for a user: the memory goes to no other message before Reset. It is nil if no body was set.
func (b *Body) Lend() []byte {
	switch {
	case b.Raw != nil:
		return b.Raw
	case len(b.Buffer) > 0:
		b.lent = true
		return b.Buffer[:len(b.Buffer):len(b.Buffer)]
	case b.present:
		return []byte{}
	}
	return nil
}

// InMemory reports whether Bytes is the body.
func (b *Body) InMemory() bool { return b.Stream == nil && b.Spool == nil }

// Set makes the body a copy of s, which may be a part of it.
func (b *Body) Set(s string) {
	if b.hasResources() || cap(b.Buffer) < len(s) {
		b.Clear()
		b.add(s)
		return
	}
	b.Buffer, b.Raw, b.present = append(b.Buffer[:0], s...), nil, true
}

// Append adds s to a body that the message owns. It replaces a stream or a raw body.
func (b *Body) Append(s string) {
	if b.hasResources() {
		if b.Spool != nil && b.Load() != nil {
			return
		}
		b.release()
	}
	b.Raw = nil
	b.add(s)
}

func (b *Body) add(s string) {
	if cap(b.Buffer)-len(b.Buffer) < len(s) {
		b.grow(len(s))
	}
	b.Buffer, b.present = append(b.Buffer, s...), true
}

// grow makes room for n more bytes.
func (b *Body) grow(n int) {
	b.replaceBuffer(append(mem.Get(max(len(b.Buffer)+n, 2*cap(b.Buffer))), b.Buffer...))
}

// replaceBuffer gives up Buffer for next. One that was lent waits for Reset, or else for the collector.
func (b *Body) replaceBuffer(next []byte) {
	if b.lent {
		b.retired = b.Buffer
	} else {
		mem.Put(b.Buffer)
	}
	b.Buffer, b.lent = next, false
}

// Swap exchanges the message's own buffer, with a stream or spool loaded into it, for next.
func (b *Body) Swap(next []byte) []byte {
	previous := b.Buffer
	if !b.InMemory() {
		err := b.Load()
		previous = b.Buffer
		if err != nil {
			previous = ErrorText(err)
		}
	}
	b.Clear()
	b.Buffer, b.lent, b.present = next, false, true
	return previous
}

// Clear empties the body: it closes a stream and removes files. It keeps the buffer.
func (b *Body) Clear() {
	if b.hasResources() {
		b.release()
	}
	b.Buffer, b.Raw, b.present = b.Buffer[:0], nil, false
}

// hasResources reports whether there is anything to close or remove.
func (b *Body) hasResources() bool { return b.Stream != nil || b.Spool != nil || b.form != nil }

func (b *Body) release() {
	b.RemoveForm()
	b.removeSpool()
	_ = b.CloseStream(nil) // nobody is left to tell
}

func (b *Body) removeSpool() {
	if b.Spool != nil {
		b.Spool.Remove()
		b.Spool = nil
	}
}

// Reset is Clear for a message whose bytes nobody holds any more. Unless keep is set, a large buffer
// goes back to the pool, and one with a capacity over poolLimit to the collector.
func (b *Body) Reset(keep bool, poolLimit int) {
	if mem.Debug || b.hasResources() || b.retired != nil || cap(b.Buffer) > min(maxKeptBuffer, poolLimit) {
		b.recycle(keep, poolLimit)
	}
	b.Buffer, b.Raw, b.present, b.lent = b.Buffer[:0], nil, false, false
}

func (b *Body) recycle(keep bool, poolLimit int) {
	b.release()
	if cap(b.retired) <= poolLimit {
		mem.Put(b.retired)
	}
	b.retired = nil
	switch size := cap(b.Buffer); {
	case keep:
		mem.Poison(b.Buffer[:size])
	case size > poolLimit:
		b.Buffer = nil
	case size > maxKeptBuffer || mem.Debug:
		mem.Put(b.Buffer)
		b.Buffer = nil
	}
}

// Abandon drops a raw body, and leaves a buffer with a capacity over size to the collector.
func (b *Body) Abandon(size int) {
	b.Raw = nil
	if cap(b.Buffer) > size {
		b.Buffer, b.retired, b.lent, b.present = nil, nil, false, false
	}
}

// CopyTo gives dst, which is clear, the same content. A stream cannot be copied, and leaves it empty.
func (b *Body) CopyTo(dst *Body) {
	if b.Spool != nil {
		dst.Spool = b.Spool.share()
	} else if content := b.Bytes(); len(content) > 0 || b.present {
		dst.add(mem.String(content))
	}
}

// ErrorText is what stands in for a body that could not be read: the first line of err, so never a stack.
func ErrorText(err error) []byte {
	line, _, _ := bytes.Cut([]byte(err.Error()), []byte("\n"))
	return line
}

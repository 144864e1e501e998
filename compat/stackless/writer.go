package stackless

import (
	"bytes"
	"io"
)

// Writer is what the compressing writers of the standard library have in common.
type Writer interface {
	Write(p []byte) (int, error)
	Flush() error
	Close() error
	Reset(w io.Writer)
}

// NewWriterFunc makes a Writer whose output goes to w.
type NewWriterFunc func(w io.Writer) Writer

// NewWriter returns a Writer that does the work of newWriter's on a worker goroutine, or on the
// caller's when the workers are overloaded. Writes to dstW, which may block, are always the caller's.
func NewWriter(dstW io.Writer, newWriter NewWriterFunc) Writer {
	w := &writer{dst: dstW}
	w.inner = newWriter(&w.output)
	return w
}

// A writer holds the arguments and results of its call in progress, so that a call allocates nothing.
type writer struct {
	inner  Writer
	output bytes.Buffer // what inner has produced, on its way to dst
	dst    io.Writer

	step  func(*writer)
	input []byte
	n     int
	err   error
}

var runOnWorker = NewFunc(func(ctx any) {
	w := ctx.(*writer)
	w.step(w)
})

func (w *writer) Write(p []byte) (int, error) {
	w.input = p
	err := w.run(func(w *writer) { w.n, w.err = w.inner.Write(w.input) })
	w.input = nil
	return w.n, err
}

func (w *writer) Flush() error { return w.run(func(w *writer) { w.err = w.inner.Flush() }) }
func (w *writer) Close() error { return w.run(func(w *writer) { w.err = w.inner.Close() }) }

func (w *writer) Reset(dst io.Writer) {
	w.dst = dst
	w.output.Reset()
	w.offload(func(w *writer) { w.inner.Reset(&w.output) })
}

func (w *writer) offload(step func(*writer)) {
	w.step = step
	if !runOnWorker(w) {
		step(w)
	}
}

// run takes a step and passes on its output.
func (w *writer) run(step func(*writer)) error {
	w.offload(step)
	if w.err != nil {
		return w.err
	}
	_, err := w.output.WriteTo(w.dst)
	return err
}

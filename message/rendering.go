package message

import (
	"bytes"
	"io"

	"github.com/brisk/brisk/internal/mem"
)

// A rendering is the text that a value last gave of itself. Each new text goes to the value's arena,
// so that earlier ones stay valid, but asking again for an unchanged one uses no more memory.
type rendering []byte

// room returns where to append the present text. Pass the result to keep.
func (r rendering) room(a *mem.Arena) []byte { return a.Room(max(len(r), 64)) }

func (r *rendering) keep(a *mem.Arena, text []byte) []byte {
	if !bytes.Equal(*r, text) {
		*r = a.Keep(text)
	}
	return *r
}

func writeRendering(w io.Writer, text []byte) (int64, error) {
	n, err := w.Write(text)
	return int64(n), err
}

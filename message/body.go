package message

import (
	"errors"
	"io"
	"math"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

var (
	// ErrBodyTooLarge is the error for a body over its limit, as received or once it is decompressed.
	ErrBodyTooLarge = errs.BodyTooLarge

	// ErrGetOnly is the error for a request that is neither GET nor HEAD, on a server that takes only those.
	ErrGetOnly = errors.New("brisk: non-get request received")
)

// ErrBrokenChunk is the error for a chunked body whose framing is malformed.
type ErrBrokenChunk = errs.BrokenChunkError

type messageState = msgstate.Message //nolint:unused // embedded below

// content is what requests and responses have in common: the body and its methods.
type content struct {
	messageState //nolint:unused // state reaches it through an interface
}

func (c *content) state() *msgstate.State { return msgstate.Of(c) }
func (c *content) body() *msgstate.Body   { return &msgstate.Of(c).Body }

// Body returns the body. The bytes are valid until the body is changed, or the message is reset or released.
//
// A stream is read to its end, into memory, and closed. If that fails, Body returns the text of the error,
// and writing the message fails with it. To get the error itself, use BodyWriteTo or BodyStream.
func (c *content) Body() []byte {
	b := c.body()
	if !b.InMemory() {
		if err := b.Load(); err != nil {
			return msgstate.ErrorText(err)
		}
	}
	return b.Lend()
}

// SetBody makes the body a copy of body.
func (c *content) SetBody(body []byte) { c.body().Set(mem.String(body)) }

// SetBodyString is SetBody for a string.
func (c *content) SetBodyString(body string) { c.body().Set(body) }

// SetBodyRaw makes body the body without copying it. It must stay unchanged while the message has it.
func (c *content) SetBodyRaw(body []byte) {
	c.body().Clear()
	c.body().Raw = body
}

// AppendBody adds a copy of p to the body. A stream or a raw body is replaced, not added to.
func (c *content) AppendBody(p []byte) { c.body().Append(mem.String(p)) }

// AppendBodyString is AppendBody for a string.
func (c *content) AppendBodyString(s string) { c.body().Append(s) }

// BodyWriter returns a writer that calls AppendBody. It is valid as long as the message is.
func (c *content) BodyWriter() io.Writer { return bodyWriter{c.body()} }

type bodyWriter struct{ body *msgstate.Body }

func (w bodyWriter) Write(p []byte) (int, error) { return w.WriteString(mem.String(p)) }

func (w bodyWriter) WriteString(s string) (int, error) {
	w.body.Append(s)
	return len(s), nil
}

// BodyWriteTo writes the body to w. A stream is used up and closed.
func (c *content) BodyWriteTo(w io.Writer) error { return c.body().WriteContent(w) }

// SwapBody takes body over as the body, and hands over the buffer that held the previous one.
// The caller must not use body afterwards. A raw body is not in that buffer, and is dropped.
func (c *content) SwapBody(body []byte) []byte { return c.body().Swap(body) }

// ResetBody empties the body. It closes a stream and removes temporary files.
func (c *content) ResetBody() { c.body().Clear() }

// ReleaseBody empties a body whose buffer is larger than size, and leaves the buffer to the collector
// instead of a pool. It drops a raw body of any size. Few programs need it: see SetBodySizePoolLimit.
func (c *content) ReleaseBody(size int) { c.body().Abandon(size) }

// BodyStream returns the stream that is the body, or nil if the body is no stream.
// CloseBodyStream, or resetting or releasing the message, closes it.
// After MultipartForm has used up a stream, it returns one that starts again.
func (c *content) BodyStream() io.Reader {
	if b := c.body(); b.Stream != nil && !b.Failed() {
		return b.Stream
	}
	return c.body().Replay()
}

// IsBodyStream reports whether the body is a stream.
func (c *content) IsBodyStream() bool { return c.BodyStream() != nil }

// CloseBodyStream closes the body's stream, if there is one, which leaves the body empty.
func (c *content) CloseBodyStream() error { return c.body().CloseStream(nil) }

// setStream makes stream the body, and returns the length to declare for it.
func (c *content) setStream(stream io.Reader, size int) int {
	c.body().Clear()
	c.body().Stream = stream
	if limited, ok := stream.(*io.LimitedReader); ok && size < 0 && 0 <= limited.N && limited.N <= math.MaxInt {
		return int(limited.N)
	}
	return max(size, fields.UntilClose)
}

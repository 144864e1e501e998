package serve

import (
	"fmt"
	"io"

	"github.com/brisk/brisk/internal/fields"
	"github.com/brisk/brisk/internal/http1"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msg"
)

// A stream is read in pieces that start small, so that a quiet one holds little memory.
const (
	firstPiece = 4 << 10
	maxPiece   = 64 << 10
)

const eventStreamType = "text/event-stream"

// A streamError is a failure of the handler's stream, and not of the connection.
type streamError struct{ error }

func (e streamError) Unwrap() error { return e.error }

// sendStream sends a streamed body after its header, which is in the output buffer.
func (c *conn) sendStream(h *fields.ResponseHeader, body *msg.Body) (err error) {
	contentType := h.Fields.First(fields.ContentType)
	events := fields.EqualFold(mem.String(contentType[:min(len(contentType), len(eventStreamType))]), eventStreamType)
	c.beginStream(body.Stream, events)
	defer func() {
		if cause := c.endStream(); cause != nil && err != nil {
			if err = errDone; cause == ErrShuttingDown && events && h.Length == fields.Chunked {
				c.work.out = append(c.work.out, "0\r\n\r\n"...) // the peer sees an end and reconnects
			}
		}
		_ = body.CloseStream(err) // the response is past changing
	}()

	// The header waits for the first bytes only if they are sure to come soon.
	if _, inMemory := body.Stream.(interface{ Len() int }); h.Length < 0 && !inMemory || c.work.x.Response.ImmediateHeaderFlush {
		if err := c.flush(); err != nil {
			return err
		}
	}
	if h.Length >= 0 {
		if sent, err := c.sendFile(body.Stream, int64(h.Length)); sent {
			return err
		}
	}
	if err := c.copyStream(body.Stream, h.Length); err != nil {
		return err
	}
	if h.Length == fields.Chunked {
		c.work.out = http1.AppendLastChunk(c.work.out, &h.Header)
	}
	return nil
}

// copyStream sends each piece of stream as soon as it is read. length is the header's.
func (c *conn) copyStream(stream io.Reader, length int) error {
	w := c.work
	piece := mem.Get(min(max(length, firstPiece), maxPiece))
	defer func() { mem.Put(piece) }()

	for sent, empty := 0, 0; sent != length; {
		size := cap(piece)
		if length >= 0 {
			size = min(size, length-sent)
		}
		n, err := stream.Read(piece[:size])
		sent += n
		if w.out = mem.Grow(w.out, n+len("ffff\r\n\r\n")+1); length == fields.Chunked {
			w.out = http1.AppendChunk(w.out, piece[:n])
		} else {
			w.out = append(w.out, piece[:n]...)
		}
		if empty++; n > 0 {
			empty = 0
		}

		switch {
		case sent == length || err == io.EOF && length < 0:
			return nil
		case err == io.EOF:
			return shortStream(int64(sent), int64(length))
		case err != nil:
			return streamError{err}
		case empty > maxEmptyReads:
			return streamError{io.ErrNoProgress}
		case c.interrupted.Load():
			return errDone
		}
		if err := c.flush(); err != nil {
			return err
		}
		if n == cap(piece) && n < maxPiece {
			piece = mem.Grow(piece, 4*n)
		}
	}
	return nil
}

func shortStream(sent, length int64) error {
	return streamError{fmt.Errorf("brisk: the body stream ended after %d of %d bytes: %w", sent, length, io.ErrUnexpectedEOF)}
}

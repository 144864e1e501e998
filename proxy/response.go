package proxy

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

// passInterim sends a backend's 1xx response on. The Server has sent its own 100 if the peer wanted one.
func (f *flight) passInterim(header *brisk.ResponseHeader) {
	if h := msgstate.ResponseHeadOf(header); h.Status != brisk.StatusContinue {
		f.proxy.config.addVia(&h.Header, &h.Header)
		dropHopFields(h)
		h.Fields.Remove(fields.ContentLength)
		_ = f.exchange.SendInterim(h) // the final response will fail in the same way
	}
}

// acceptResponse makes the backend's answer, which is in ctx.Response, fit for the peer.
func (f *flight) acceptResponse() error {
	resp := &f.ctx.Response
	h, body := msgstate.ResponseHeadOf(&resp.Header), &msgstate.Of(resp).Body
	resp.StreamBody, h.NoContentType = false, true
	f.proxy.config.addVia(&h.Header, &h.Header)
	if h.Status == brisk.StatusSwitchingProtocols {
		return f.acceptUpgrade(h, body)
	}
	dropHopFields(h)
	if body.Stream == nil {
		return nil
	}
	if h.Length < 0 || h.HasTrailers() {
		h.SetLength(fields.Chunked)
	}
	resp.ImmediateHeaderFlush = f.upload != nil // the peer may wait for it before it sends more
	body.Stream = &download{flight: f, source: body.Stream}
	f.handOver(f.proxy.config.stallLimitFor(h))
	return nil
}

// deliver calls ModifyResponse, and has the Server hand over a connection that is upgraded.
func (f *flight) deliver() error {
	if modify := f.proxy.config.ModifyResponse; modify != nil {
		if err := modify(f.ctx); err != nil {
			return err
		}
	}
	if f.tunnel != nil && f.ctx.Response.StatusCode() == brisk.StatusSwitchingProtocols {
		f.exchange.Upgrade(f.tunnel.attach)
	}
	return nil
}

// A download is the backend's streamed body. One goroutine reads it, and any may close it, which ends the flight.
type download struct {
	flight *flight
	source io.Reader
	once   sync.Once
}

func (d *download) Read(p []byte) (int, error) {
	f := d.flight
	f.forBody.start()
	n, err := d.source.Read(p)
	f.forBody.stop()
	if err == nil || err == io.EOF {
		return n, err
	}
	switch cause := context.Cause(f.calls); {
	case cause != nil:
		return n, cause
	case f.upload != nil && f.upload.failure() != nil:
		return n, fmt.Errorf("brisk: proxy: the peer's request broke off: %w", f.upload.failure())
	}
	return n, f.backend.wrap(err)
}

// CloseWithError implements msgstate.Interrupter.
func (d *download) CloseWithError(cause error) (err error) {
	d.once.Do(func() {
		source := msgstate.Body{Stream: d.source}
		err = source.CloseStream(cause)
		d.flight.end()
	})
	return err
}

// Close is for a hook that replaces the stream with one of its own.
func (d *download) Close() error { return d.CloseWithError(nil) }

// savedFields is what middleware had put in a response before the backend's answer took its place.
type savedFields struct {
	fields []fields.Field
	close  bool
}

func saveFields(header *brisk.ResponseHeader) savedFields {
	h := msgstate.ResponseHeadOf(header)
	saved := savedFields{close: h.Close}
	if len(h.Fields.All) == 0 {
		return saved
	}
	var arena mem.Arena
	saved.fields = slices.Clone(h.Fields.All)
	for i := range saved.fields {
		f := &saved.fields[i]
		f.Name, f.Value = mem.Copy(&arena, f.Name), mem.Copy(&arena, f.Value)
	}
	return saved
}

// restore adds the fields that the header lacks. Cookies and Vary add up, and what describes a body is left out.
func (s savedFields) restore(header *brisk.ResponseHeader) {
	h := msgstate.ResponseHeadOf(header)
	h.Close = h.Close || s.close
	theirs := h.Fields.All
	for _, f := range s.fields {
		switch f.Kind {
		case fields.ContentLength, fields.ContentType, fields.ContentEncoding, fields.TransferEncoding:
			continue
		}
		addsUp := f.Kind == fields.SetCookie || fields.EqualFold(mem.String(f.Name), brisk.HeaderVary)
		if addsUp || !slices.ContainsFunc(theirs, func(other fields.Field) bool { return other.Is(mem.String(f.Name)) }) {
			h.Add(&h.Fields, f.Kind, mem.String(f.Name), mem.String(f.Value))
		}
	}
}

package proxy

import (
	"bytes"
	"errors"
	"strings"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

// maxReplayedBody is the largest streamed body of an idempotent request that is read first, so that it can be sent twice.
const maxReplayedBody = 64 << 10

// buildRequest makes the request for the backend. It borrows the bytes of the peer's, which outlast it.
func (f *flight) buildRequest() error {
	in, out := msgstate.RequestHeadOf(&f.ctx.Request.Header), msgstate.RequestHeadOf(&f.request.Header)
	config := &f.proxy.config
	if err := f.loadShortBody(in); err != nil {
		return err
	}
	target, host := originForm(in)
	out.Method, out.Target, out.NoContentType, out.KeepNameCase = in.Method, target, true, in.KeepNameCase
	msgstate.Of(&f.request).Received = true
	if !config.UseBackendHost && len(host) > 0 {
		out.Fields.Append(fields.Host, fields.Host.Name(), host)
	}
	peer, trusted := f.peerAddress()
	f.copyFields(out, in, trusted)
	setForwarded(&out.Header, peer, host, f.ctx.IsTLS(), trusted)
	config.addVia(&out.Header, &in.Header)
	f.attachBody(out, in)

	if config.ModifyRequest != nil {
		config.ModifyRequest(f.ctx, &f.request)
	}
	expectsBody := f.request.Header.IsPost() || f.request.Header.IsPut() || f.request.Header.IsPatch()
	msgstate.Of(&f.request).OmitZeroLength = !expectsBody
	uri := f.request.URI()
	if err := msgstate.Of(&f.request).URIError; err != nil {
		return refusal{brisk.StatusBadRequest, err}
	}
	f.ownHost = len(uri.Host()) == 0
	if !f.ownHost && !http1.IsOneWord(uri.Host()) {
		return refusal{brisk.StatusBadRequest, brisk.ErrorInvalidURI} // found here, so that it counts against no backend
	}
	f.absolute = nil
	if len(target) != len(in.Target) && f.asksFor(in.Target) {
		f.absolute = in.Target
	}
	return nil
}

// asksFor reports whether the request for the backend is exactly for url, which then has no credentials.
func (f *flight) asksFor(url []byte) bool {
	uri := f.request.URI()
	uri.DisablePathNormalizing = true
	return !f.request.UseHostHeader && string(url) == "http://"+string(uri.Host())+string(uri.RequestURI())
}

// originForm returns the target without the scheme and host that it may start with, and the host that counts (RFC 9112, 3.2.2).
func originForm(h *fields.RequestHeader) (target, host []byte) {
	target, host = h.Target, h.Fields.First(fields.Host)
	if len(target) == 0 || target[0] == '/' {
		return target, host
	}
	_, rest, absolute := bytes.Cut(target, []byte("://"))
	if !absolute {
		return target, host
	}
	end := bytes.IndexAny(rest, "/?#")
	if end < 0 {
		end = len(rest)
	}
	host, target = rest[bytes.LastIndexByte(rest[:end], '@')+1:end:end], rest[end:]
	if len(target) == 0 || target[0] != '/' {
		target = append([]byte("/"), target...)
	}
	return target, host
}

// copyFields passes on the end-to-end fields, and writes the hop-by-hop ones that the backend needs too.
func (f *flight) copyFields(out, in *fields.RequestHeader, trusted bool) {
	hop := hopFieldsOf(&in.Header)
	takesTrailers := false
	for i := range in.Fields.All {
		field := &in.Fields.All[i]
		switch name := mem.String(field.Name); {
		case field.Kind == fields.Host, field.Kind == fields.ContentLength, field.Kind == fields.Trailer:
		case field.Kind == fields.Expect && fields.HasToken(mem.String(field.Value), "100-continue"): // the Server has answered it
		case hop.has(field):
			takesTrailers = takesTrailers || fields.EqualFold(name, "TE") && fields.HasToken(mem.String(field.Value), "trailers")
		case fields.EqualFold(name, brisk.HeaderMaxForwards) && (f.ctx.IsOptions() || f.ctx.IsTrace()):
			out.Fields.Append(field.Kind, field.Name, oneHopLess(field.Value))
		case trusted || !isForwarding(name):
			out.Fields.Append(field.Kind, field.Name, field.Value)
		}
	}
	if len(in.Cookies()) > 0 {
		out.Add(&out.Fields, fields.Cookie, brisk.HeaderCookie, mem.String(in.AppendCookies(nil)))
	}
	connection := ""
	if f.upgrade = askedUpgrade(in); f.upgrade != nil {
		connection = "Upgrade"
		out.Add(&out.Fields, fields.Other, brisk.HeaderUpgrade, mem.String(f.upgrade))
	}
	if takesTrailers {
		connection = strings.TrimPrefix(connection+", TE", ", ") // RFC 9110, 10.1.4
		out.Add(&out.Fields, fields.Other, "Te", "trailers")
	}
	if connection != "" {
		out.Put(fields.Connection, connection)
	}
}

func (f *flight) loadShortBody(in *fields.RequestHeader) error {
	body := &msgstate.Of(&f.ctx.Request).Body
	if body.Stream == nil {
		return nil
	}
	body.LoadShort()
	if in.Length >= 0 && in.Length <= maxReplayedBody && in.IsIdempotent() || body.Failed() {
		if err := body.Load(); err != nil {
			return badBody(err)
		}
	}
	return nil
}

func (f *flight) attachBody(out, in *fields.RequestHeader) {
	if in.HasTrailers() {
		out.Put(fields.Trailer, mem.String(in.AppendTrailerNames(nil)))
		out.CopyTrailers(&in.Header)
	}
	switch from, to := &msgstate.Of(&f.ctx.Request).Body, &msgstate.Of(&f.request).Body; {
	case from.Stream != nil && in.Length == 0 && !in.Unframed:
		out.SetLength(0)
	case from.Stream != nil:
		f.upload = &upload{source: from.Stream, header: &in.Header, waiting: &f.forAnswer}
		f.upload.memory.Budget = f.exchange.Budget()
		to.Stream = f.upload
		out.SetLength(in.Length)
		if in.Length <= 0 || out.HasTrailers() {
			out.SetLength(fields.Chunked)
		}
	case from.Spool != nil:
		from.CopyTo(to)
	default:
		to.Raw, out.Sized = from.Bytes(), in.Sized
	}
}

// send makes one call, whose answer goes straight into ctx.Response.
func (f *flight) send(b *backend) error {
	uri, state := f.request.URI(), msgstate.Of(&f.request)
	b.setScheme(uri)
	if f.ownHost {
		uri.SetHost(b.host)
	}
	state.Target = nil
	if b.scheme == "http" { // HTTP/2 has no absolute form
		state.Target = f.absolute
	}
	f.backend, f.streamed, f.connected = b, state.Body.Stream != nil, false
	f.ctx.Response.StreamBody, f.ctx.Response.SkipBody = true, false
	f.moveLoad(b)
	if f.exchange.Observed() {
		defer f.noteBackend(time.Now())
	}
	return b.client.DoContext(f.calls, &f.request, &f.ctx.Response)
}

func (f *flight) noteBackend(start time.Time) {
	f.exchange.NoteBackend(f.backend.name, time.Since(start))
}

// peerFault returns why a call failed, if that was not the backend's doing.
func (f *flight) peerFault() error {
	if f.upload != nil {
		if err := f.upload.failure(); err != nil {
			return badBody(err)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, silent := f.aborted.(timeoutError); silent {
		return nil
	}
	return f.aborted
}

// wasSent reports whether the backend may have processed the request before the latest call failed with err.
// A dial can follow a connection, if that was found closed or the backend refused the request on it.
func (f *flight) wasSent(err error) bool {
	return f.connected && !isDialError(err) && !errors.Is(err, errs.Refused)
}

// mayRetry reports whether another backend can be given the request without harm.
// After a timeout the first may still be working on it, so it must be safe, and not only idempotent (RFC 9110, 9.2).
func (f *flight) mayRetry(sent, timedOut bool) bool {
	switch h := &f.request.Header; {
	case f.streamed && msgstate.Of(&f.request).Body.Stream == nil: // the client has taken the stream
		return false
	case !sent:
		return true
	case timedOut:
		return h.IsGet() || h.IsHead() || h.IsOptions() || h.IsTrace()
	default:
		return msgstate.RequestHeadOf(h).IsIdempotent()
	}
}

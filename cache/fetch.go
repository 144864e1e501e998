package cache

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/static"
	"github.com/brisk/brisk/internal/wire/fields"
)

// A fetch is one call of the handler whose response may be stored.
// Locks are taken in this order: Cache.mu, fetch.mu, download.mu.
type fetch struct {
	*handler
	request  request
	group    group
	stale    *entry // what is stored for the request, if anything
	began    time.Duration
	outer    []fields.Field  // what outer middleware had put in the response
	context  context.Context // the handler's; for a fetch that does not lead, nil until there is something to store
	pending  *pending
	personal bool          // a 304 has answered credentials, and is public only by the stored fields that it takes on
	ended    bool          // Cache.mu guards it
	ready    chan struct{} // closed once outcome is set; nil unless the fetch leads
	done     chan struct{} // closed by end; nil unless the fetch runs in the background

	mu        sync.Mutex // guards what follows
	outcome   outcome
	published bool
	followers int
	left      error // why the fetch's own request has ended
	closed    bool  // it has closed its reader of download
	cancel    context.CancelCauseFunc
	download  *download
}

// headerCopies holds the request as it came, since the handler may change it.
var headerCopies = sync.Pool{New: func() any { return new(fields.RequestHeader) }}

// run calls the handler, stores its response if it may, and leaves the answer in ctx. It ends f, or has a download do so.
func (f *fetch) run(ctx *brisk.RequestCtx) *result {
	o := outcome{lost: true} // if the handler panics
	defer func() {
		if f.download == nil {
			f.end(o)
		}
	}()
	asked := headerCopies.Get().(*fields.RequestHeader)
	defer headerCopies.Put(asked)
	f.request.head.CopyTo(asked)
	f.request.head = asked
	if f.leads() {
		f.outliveClient(ctx)
	}

	h := msgstate.ResponseHeadOf(&ctx.Response.Header)
	closes := h.Close
	f.outer, _ = cloneFields(h.Fields.All)
	h.Fields.Reset()
	rewrites := !f.request.isHead && (f.leads() || f.stale != nil)
	confirmed, ok := f.call(ctx, rewrites)
	if !ok {
		return nil
	}

	res, stale := missed, f.stale
	switch now := f.now(); {
	case ctx.Hijacked() || exchange.Of(ctx).Aborted:
		o = outcome{}
	case isOutage(h.Status) && stale != nil && stale.answersOnError(&f.request, now):
		o = outcome{outage: true}
		resetResponse(ctx)
		borrowFields(h, f.outer)
		h.Close = closes
		stale.serve(ctx, &f.request, now)
		return staleOnError
	default:
		o, res = f.store(ctx, confirmed)
	}
	h.Close = h.Close || closes
	own := h.Fields.All
	for i := range f.outer {
		if !yieldsTo(&f.outer[i], own) {
			borrowFields(h, f.outer[i:i+1])
		}
	}
	switch r := &f.request; {
	case confirmed && (r.conditional || r.ranged):
		cmp.Or(o.entry, stale).narrow(ctx)
	case rewrites && r.conditional && f.download == nil:
		answerIfUnchanged(ctx)
	}
	return res
}

// call calls the handler. With rewrites it asks for a response that all can use: under the conditions of the stored
// response, not the client's. If that is confirmed, call puts it in ctx. ok is false if the handler has timed out.
func (f *fetch) call(ctx *brisk.RequestCtx, rewrites bool) (confirmed, ok bool) {
	if !rewrites {
		return false, f.pass(ctx, missed) != nil
	}
	req, resp := msgstate.RequestHeadOf(&ctx.Request.Header), msgstate.ResponseHeadOf(&ctx.Response.Header)
	req.Fields.RemoveFunc(isValidation)
	validates := f.stale != nil && f.stale.addConditions(req)
	if f.pass(ctx, missed) == nil {
		return false, false
	}
	req.Fields.RemoveFunc(isValidation)
	if validates && resp.Status == brisk.StatusNotModified {
		if confirmed = f.stale.confirms(resp); confirmed {
			var own directives
			own.parse(joined(resp.Fields.All, brisk.HeaderCacheControl))
			f.personal = f.request.authorized && !own.has(public|sharedMaxAge)
			f.stale.complete(resp)
			ctx.Response.SetBodyRaw(slices.Clip(f.stale.body.data))
			ctx.Response.SkipBody = false
			f.stale.body.holdFor(exchange.Of(ctx))
		} else if resetResponse(ctx); f.pass(ctx, missed) == nil {
			return false, false
		}
	}
	for i := range f.request.head.Fields.All {
		if field := &f.request.head.Fields.All[i]; isValidation(field) {
			req.Add(&req.Fields, fields.Other, mem.String(field.Name), mem.String(field.Value))
		}
	}
	return confirmed, true
}

// addConditions asks whether e is still valid, and reports false if there is nothing to ask by (RFC 9111, 4.3.1).
func (e *entry) addConditions(h *fields.RequestHeader) bool {
	if e.status/100 != 2 { // conditions do not apply to the others (RFC 9110, 13.2.1)
		return false
	}
	if e.etag != "" {
		h.Add(&h.Fields, fields.Other, brisk.HeaderIfNoneMatch, e.etag)
	}
	modified, _ := field(e.fields, brisk.HeaderLastModified)
	if modified != "" {
		h.Add(&h.Fields, fields.Other, brisk.HeaderIfModifiedSince, modified)
	}
	return e.etag != "" || modified != ""
}

// store stores the response in ctx, or starts to, if it may be stored and there is room.
func (f *fetch) store(ctx *brisk.RequestCtx, confirmed bool) (outcome, *result) {
	h, content := msgstate.ResponseHeadOf(&ctx.Response.Header), &msgstate.Of(&ctx.Response).Body
	passed, stored := missed, missedStored
	if confirmed {
		passed, stored = revalidated, revalidated
	} else if f.stale != nil {
		passed, stored = expired, replaced
	}
	size := len(content.Bytes())
	if content.Stream != nil {
		size = h.Length
	}
	var e *entry
	if int64(size) <= f.config.MaxObjectBytes && content.Spool == nil && !f.personal {
		e = f.newEntry(ctx)
	}
	if e != nil && f.context == nil {
		f.context = ctx.Context()
	}
	switch {
	case f.context != nil && f.interrupted(ctx):
		return outcome{lost: true}, passed
	case e == nil:
		f.noteUnshared(h.Status)
		return outcome{outage: isOutage(h.Status)}, passed
	case confirmed:
		e.body = f.stale.body
	case !f.reserve(max(size, 0)):
		return outcome{}, passed
	case content.Stream != nil && !h.Bodiless():
		content.Stream = f.newDownload(ctx, e, content.Stream, size)
		return outcome{}, stored
	default:
		e.body = f.newBody(append([]byte{}, content.Bytes()...))
		f.inFlight.Add(-int64(max(size, 0)))
	}
	f.keep(e)
	return outcome{entry: e}, stored
}

// interrupted reports whether the handler was told to stop, and so may have ended its response early.
func (f *fetch) interrupted(ctx *brisk.RequestCtx) bool {
	return ctx.Err() != nil || f.context.Err() != nil
}

// keep stores a complete entry.
func (f *fetch) keep(e *entry) {
	f.replace(f.pending, f.stale, e)
	if e.lifetime > 0 {
		f.unshared.remove(f.group)
	} else {
		f.unshared.add(f.group, f.now()) // each request has to validate it
	}
}

// noteUnshared drops what a response that is not stored has outdated, and spares the group's next requests the wait.
// An error, or an answer to a client's own conditions, says nothing about the resource.
func (f *fetch) noteUnshared(status int) {
	switch status {
	case brisk.StatusPartialContent, brisk.StatusNotModified, brisk.StatusRequestedRangeNotSatisfiable:
		return
	}
	if f.request.isHead || status >= 500 {
		return
	}
	f.unshared.add(f.group, f.now())
	if f.stale != nil && f.stale.staleness(f.now()) >= 0 {
		f.replace(f.pending, f.stale, nil)
	}
}

// answerIfUnchanged applies the client's conditions, which the handler did not see, to the response in ctx.
func answerIfUnchanged(ctx *brisk.RequestCtx) {
	list := msgstate.ResponseHeadOf(&ctx.Response.Header).Fields.All
	etag, _ := field(list, brisk.HeaderETag)
	modified, _ := dateField(list, brisk.HeaderLastModified)
	status, _, _ := static.Evaluate(&ctx.Request, etag, modified, 0)
	if status == brisk.StatusNotModified && ctx.Response.StatusCode() == brisk.StatusOK {
		dropContent(&ctx.Response, status)
	}
}

// resetResponse empties a response, but keeps the settings that its server gave it.
func resetResponse(ctx *brisk.RequestCtx) {
	ctx.Response.ResetBody()
	ctx.Response.SkipBody = false
	msgstate.ResponseHeadOf(&ctx.Response.Header).Clear()
}

package cache

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/static"
	"github.com/brisk/brisk/internal/wire/fields"
)

// About what an entry and each of its fields take, besides their text.
const (
	entryOverhead = 384
	fieldOverhead = 64
)

// An entry is a stored response. It never changes once another request can see it.
type entry struct {
	policy
	owner   uint64   // the id of the handler that gave it
	vary    []string // from parseVary
	variant string   // from appendVariant

	status        int
	reason        []byte
	fields        []fields.Field
	noContentType bool
	etag          string
	headBytes     int
	body          *body // nil while it is being received
}

// newEntry returns the response in ctx as an entry without a body, or nil if it is not to be stored.
func (f *fetch) newEntry(ctx *brisk.RequestCtx) *entry {
	h, now := msgstate.ResponseHeadOf(&ctx.Response.Header), f.now()
	var outer directives
	outer.parse(joined(f.outer, brisk.HeaderCacheControl))
	if f.request.isHead || ctx.Response.SkipBody || outer.has(private|noStore) || !isStorable(h) {
		return nil
	}
	status := cmp.Or(h.Status, brisk.StatusOK)
	p, ok := readPolicy(h.Fields.All, status, now, now-f.began)
	if !ok || !p.suits(&f.request) {
		return nil
	}
	e := &entry{policy: p, owner: f.id, status: status, noContentType: h.NoContentType}
	if string(h.Reason) != brisk.StatusMessage(status) { // the usual status line is ready-made
		e.reason = bytes.Clone(h.Reason)
	}
	if e.vary, ok = parseVary(varyOf(h)); !ok {
		return nil
	}
	if !h.Fields.Has(fields.Date) { // RFC 9110, 6.6.1
		h.Put(fields.Date, string(bytesconv.AppendHTTPDate(nil, time.Now())))
	}
	e.variant = string(appendVariant(nil, f.request.head, e.vary))
	e.fields, e.headBytes = storedFields(h, f.outer)
	e.headBytes += entryOverhead + fieldOverhead*(len(e.fields)+len(e.vary)) + len(e.variant) + len(e.reason)
	e.etag, _ = field(e.fields, brisk.HeaderETag)
	return e
}

func isStorable(h *fields.ResponseHeader) bool {
	return !h.Fields.Has(fields.SetCookie) && !h.HasTrailers() && !h.IsEventStream()
}

func (e *entry) size() int64 { return int64(e.headBytes + cap(e.body.data)) }

// withBody returns a complete copy of e.
func (e *entry) withBody(b *body) *entry {
	whole := *e
	whole.body = b
	return &whole
}

// smallBody is the largest body that is not counted while it is sent. The server's own buffers are no smaller.
const smallBody = 32 << 10

// A body is the content of one or more entries.
//
// A slow client keeps it in memory after its eviction, so a large one counts as in flight while anyone is sent it.
type body struct {
	data    []byte
	cache   *Cache
	senders atomic.Int32
	sent    func(*exchange.Outcome) // bound once, so that a hit allocates nothing
}

func (c *Cache) newBody(data []byte) *body {
	b := &body{data: data, cache: c}
	if len(data) > smallBody {
		b.sent = func(*exchange.Outcome) {
			if b.senders.Add(-1) == 0 {
				c.inFlight.Add(-int64(cap(data)))
			}
		}
	}
	return b
}

// holdFor counts b until the response of x has ended.
func (b *body) holdFor(x *exchange.Exchange) {
	if b.sent != nil && x.OnEnd(b.sent) && b.senders.Add(1) == 1 {
		b.cache.inFlight.Add(int64(cap(b.data)))
	}
}

var (
	ageName         = []byte(brisk.HeaderAge)
	cacheStatusName = []byte("Cache-Status")
)

// serve answers with a complete entry.
func (e *entry) serve(ctx *brisk.RequestCtx, r *request, now time.Duration) {
	e.writeHead(ctx, now)
	ctx.Response.SetBodyRaw(slices.Clip(e.body.data))
	if r.conditional || r.ranged {
		e.narrow(ctx)
	}
	if e.body.sent != nil {
		e.body.holdFor(exchange.Of(ctx))
	}
}

// writeHead adds the entry's header to what outer middleware has put in the response.
func (e *entry) writeHead(ctx *brisk.RequestCtx, now time.Duration) {
	h := msgstate.ResponseHeadOf(&ctx.Response.Header)
	if len(h.Fields.All) > 0 {
		h.Fields.RemoveFunc(func(f *fields.Field) bool { return f.Is(brisk.HeaderAge) || yieldsTo(f, e.fields) })
	}
	h.Status, h.Reason, h.NoContentType = e.status, slices.Clip(e.reason), e.noContentType
	borrowFields(h, e.fields)
	age := strconv.AppendInt(h.Arena.Room(len("2147483648")), int64(min(max(now-e.born, 0), forever)/time.Second), 10)
	addField(h, ageName, h.Arena.Keep(age))
}

// narrow applies the request's conditions and range to the whole response in ctx.
func (e *entry) narrow(ctx *brisk.RequestCtx) {
	if e.status != brisk.StatusOK {
		return
	}
	resp, data := &ctx.Response, e.body.data
	switch status, offset, length := static.Evaluate(&ctx.Request, e.etag, e.modified, len(data)); status {
	case brisk.StatusNotModified:
		dropContent(resp, status)
	case brisk.StatusPartialContent:
		setStatus(resp, status)
		resp.SetBodyRaw(data[offset : offset+length : offset+length])
		resp.Header.SetContentRange(offset, offset+length-1, len(data))
	case brisk.StatusRequestedRangeNotSatisfiable:
		dropContent(resp, status)
		msgstate.ResponseHeadOf(&resp.Header).Fields.RemoveFunc(func(f *fields.Field) bool {
			return fields.HasToken(policyNames, mem.String(f.Name)) // or another cache might store it
		})
		resp.Header.Set(brisk.HeaderContentRange, "bytes */"+strconv.Itoa(len(data)))
	}
}

func setStatus(resp *brisk.Response, status int) {
	h := msgstate.ResponseHeadOf(&resp.Header)
	h.Status, h.Reason = status, nil
}

// dropContent leaves of a response what does not describe its body.
func dropContent(resp *brisk.Response, status int) {
	resp.ResetBody()
	setStatus(resp, status)
	h := msgstate.ResponseHeadOf(&resp.Header)
	h.Fields.RemoveFunc(func(f *fields.Field) bool { return f.Kind == fields.ContentType || f.Kind == fields.ContentEncoding })
	h.SetLength(0)
	h.Sized = false
}

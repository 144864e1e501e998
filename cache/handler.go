package cache

import (
	"strings"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/msgstate"
)

// A result is what the cache did with a request.
type result struct {
	label  string // for logs and metrics
	status []byte // for Cache-Status (RFC 9211)
}

var (
	hit          = &result{"hit", []byte("brisk; hit")}
	hitStale     = &result{"stale", []byte("brisk; hit; detail=stale")}
	collapsed    = &result{"hit", []byte("brisk; fwd=miss; collapsed")}
	missed       = &result{"miss", []byte("brisk; fwd=miss")}
	missedStored = &result{"miss", []byte("brisk; fwd=miss; stored")}
	expired      = &result{"miss", []byte("brisk; fwd=stale")}
	replaced     = &result{"miss", []byte("brisk; fwd=stale; stored")}
	revalidated  = &result{"revalidated", []byte("brisk; fwd=stale; fwd-status=304")}
	staleOnError = &result{"stale", []byte("brisk; fwd=stale; detail=stale-if-error")}
	notCached    = &result{"miss", []byte("brisk; detail=only-if-cached")}
	bypassed     = &result{"bypass", []byte("brisk; fwd=bypass")}
	otherMethod  = &result{"bypass", []byte("brisk; fwd=method")}
)

// report records the result. A nil one means that the response is no longer the cache's to touch.
func (r *result) report(ctx *brisk.RequestCtx) {
	if r != nil {
		addField(msgstate.ResponseHeadOf(&ctx.Response.Header), cacheStatusName, r.status)
		exchange.Of(ctx).NoteCache(r.label)
	}
}

// maxWaits is how many fetches of others one request may wait for.
const maxWaits = 3

// A handler is a Cache in front of next.
type handler struct {
	*Cache
	next brisk.RequestHandler
	id   uint64
}

func (h *handler) handle(ctx *brisk.RequestCtx) {
	head := msgstate.RequestHeadOf(&ctx.Request.Header)
	var r request
	switch string(head.Method) {
	case "GET", "":
	case "HEAD":
		r.isHead = true
	case "OPTIONS", "TRACE", "CONNECT":
		h.pass(ctx, otherMethod).report(ctx)
		return
	default:
		h.passUnsafe(ctx).report(ctx)
		return
	}
	r.read(head)
	key, ok := keyOf(ctx, head)
	if !ok || r.bypass {
		h.pass(ctx, bypassed).report(ctx)
		return
	}
	now := h.now()
	if e, _ := h.lookup(key, &r, now); e != nil && e.suits(&r) && e.answers(&r, now) {
		e.serve(ctx, &r, now)
		hit.report(ctx)
		return
	}
	h.miss(ctx, strings.Clone(key), r).report(ctx)
}

// pass calls next, and returns as unless that has timed out and may still be writing the response.
func (h *handler) pass(ctx *brisk.RequestCtx, as *result) *result {
	if h.next(ctx); ctx.LastTimeoutErrorResponse() != nil {
		return nil
	}
	return as
}

// miss answers a request for which no fresh response is stored.
func (h *handler) miss(ctx *brisk.RequestCtx, key string, r request) *result {
	var learned []string // from a response that was for another variant
	for waits := 0; ; waits++ {
		now := h.now()
		stale, vary := h.lookup(key, &r, now)
		if learned != nil {
			vary = learned
		}
		if stale != nil && !stale.suits(&r) {
			stale = nil
		}
		servesStale := stale != nil && stale.answersWhileRevalidating(&r, now)
		switch {
		case stale != nil && stale.answers(&r, now):
			stale.serve(ctx, &r, now)
			return hit
		case r.has(onlyIfCached):
			ctx.SetStatusCode(brisk.StatusGatewayTimeout)
			return notCached
		}

		f := &fetch{handler: h, request: r, stale: stale, began: now}
		f.group = group{key, string(appendVariant(nil, r.head, vary)), h.id, r.authorized}
		shares := servesStale || waits < maxWaits && r.sharesFetch() && !h.unshared.has(f.group, now)
		leader := f.begin(shares)
		if leader == nil && shares {
			if latest, _ := h.lookup(key, &r, now); latest != nil && latest != stale && latest.suits(&r) && latest.answers(&r, now) {
				f.end(outcome{entry: latest}) // another fetch ended just before this one began
				latest.serve(ctx, &r, now)
				return hit
			}
		}
		if servesStale && (leader != nil || f.refresh(ctx)) {
			if leader != nil {
				leader.unfollow()
			}
			stale.serve(ctx, &r, now)
			return hitStale
		}
		if leader == nil {
			return f.run(ctx)
		}

		answered, o := leader.follow(ctx, &r)
		switch now = h.now(); {
		case answered:
			return collapsed
		case o.outage && stale != nil && stale.answersOnError(&r, now):
			stale.serve(ctx, &r, now)
			return staleOnError
		case o.entry != nil && !o.entry.matches(&r):
			learned = o.entry.vary
		case !o.lost:
			waits = maxWaits // the next response would be of no more use than this one
		}
	}
}

// sharesFetch reports whether the request asks for a whole response, and would take one that another has asked for.
func (r *request) sharesFetch() bool {
	return !r.isHead && !r.ranged && !r.has(noCache) && (!r.has(maxAge) || r.maxAge >= time.Second)
}

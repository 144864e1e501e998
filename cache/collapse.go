package cache

import (
	"cmp"
	"context"
	"time"

	"github.com/brisk/brisk"
)

// Concurrent misses make one call of the handler. The first is the leader: it calls the handler with its own
// RequestCtx, so that a response which cannot be shared passes as if there were no cache. The others follow.
// They wait for the leader's outcome, and take its response or call the handler themselves, all at once.

// A group is the requests that can be expected to get the same response.
type group struct {
	key, variant string
	owner        uint64
	authorized   bool
}

// A pending is the fetches for one URL that began since it was last purged. Cache.mu guards it.
type pending struct {
	key     string
	fetches int
	leaders map[group]*fetch
	purged  bool
}

// An outcome is what a leader has for its followers. The zero value tells them to ask for themselves.
type outcome struct {
	entry    *entry
	download *download // of the entry's body, if that is incomplete
	outage   bool      // the handler answered with an error
	lost     bool      // the fetch broke off, so another request should lead
}

// begin registers f, as its group's leader if shares is set. If the group has one already, begin returns that
// instead, and the caller is its follower.
func (f *fetch) begin(shares bool) (leader *fetch) {
	c := f.Cache
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.pending[f.group.key]
	if p == nil {
		p = &pending{key: f.group.key}
		c.pending[p.key] = p
	}
	if shares {
		if leader = p.leaders[f.group]; leader != nil {
			leader.mu.Lock()
			defer leader.mu.Unlock()
			leader.followers++
			return leader
		}
		if p.leaders == nil {
			p.leaders = map[group]*fetch{}
		}
		p.leaders[f.group], f.ready = f, make(chan struct{})
	}
	f.pending = p
	p.fetches++
	return nil
}

func (f *fetch) leads() bool { return f.ready != nil }

// end undoes begin, and gives the followers o unless they have an outcome. Further calls do nothing.
func (f *fetch) end(o outcome) {
	c, p := f.Cache, f.pending
	c.mu.Lock()
	if !f.ended {
		f.ended = true
		if f.done != nil {
			close(f.done)
		}
		if f.leads() {
			delete(p.leaders, f.group)
		}
		if p.fetches--; p.fetches == 0 && !p.purged {
			delete(c.pending, p.key)
		}
	}
	c.mu.Unlock()
	f.publish(o)
}

// publish wakes the followers. Only the first outcome counts.
func (f *fetch) publish(o outcome) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.leads() && !f.published {
		f.outcome, f.published = o, true
		close(f.ready)
		f.cancelIfUnwanted()
	}
}

// follow waits for the outcome, and answers with it if that suits the request.
func (f *fetch) follow(ctx *brisk.RequestCtx, r *request) (answered bool, o outcome) {
	select {
	case <-f.ready:
		o = f.outcome
	default:
		timer := time.NewTimer(f.began + f.config.MaxWait - f.now())
		defer timer.Stop()
		select {
		case <-f.ready:
			o = f.outcome
		case <-timer.C:
		}
	}
	// A response that was fresh when it was asked for is as new as any that the follower could get.
	e, now := o.entry, f.now()
	answered = e != nil && e.suits(r) && e.matches(r) && (e.answers(r, now) || e.lifetime > 0 && e.answers(r, f.began))
	switch {
	case !answered:
	case o.download == nil:
		e.serve(ctx, r, now)
	default:
		stream := o.download.join()
		if stream == nil {
			answered, o = false, outcome{lost: true}
			break
		}
		e.writeHead(ctx, now)
		ctx.Response.SetBodyStream(stream, o.download.length)
		if r.conditional {
			answerIfUnchanged(ctx)
		}
		return true, o // closing the reader unfollows
	}
	f.unfollow()
	return answered, o
}

func (f *fetch) unfollow() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.followers--
	f.cancelIfUnwanted()
}

// outliveClient gives the handler a context that the leader's leaving does not cancel while others want the response.
func (f *fetch) outliveClient(ctx *brisk.RequestCtx) {
	parent := ctx.Context()
	own, release := context.WithoutCancel(parent), context.CancelFunc(func() {})
	if deadline, ok := parent.Deadline(); ok {
		own, release = context.WithDeadline(own, deadline)
	}
	own, cancel := context.WithCancelCause(own)
	f.context = own
	f.mu.Lock()
	f.cancel = func(cause error) { cancel(cause); release() }
	f.mu.Unlock()
	ctx.SetContext(own)
	context.AfterFunc(parent, func() { f.leave(context.Cause(parent), false) })
}

// leave says that the context of the fetch's own request has ended, or with closed that its response has.
// Until then its client may only have stopped sending, and still read.
func (f *fetch) leave(cause error, closed bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.left, f.closed = cmp.Or(f.left, cause), f.closed || closed
	f.cancelIfUnwanted()
}

// cancelIfUnwanted stops the handler once nobody is left for whom it works. It needs f.mu.
func (f *fetch) cancelIfUnwanted() {
	followed := f.followers > 0 && (!f.published || f.outcome.download != nil)
	if f.left == nil || followed {
		return
	}
	if f.cancel != nil {
		f.cancel(f.left)
	}
	if f.closed {
		f.download.abandon(f.left)
	}
}

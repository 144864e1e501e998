package gateway

import (
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/shared"
)

const (
	everything = "*"
	// A cache that has had no request since a purge was forgotten drops all that it holds.
	purgesKept, purgeKeptFor, maxPurgeSize = 4096, 24 * time.Hour, 1024
)

// A purgeLog numbers the purges in shared memory. Each worker has caches of its own, and applies
// new purges before it answers from one, so none serves a response once its purge has been confirmed.
type purgeLog struct {
	count    *shared.Counter
	patterns *shared.Cache // by number
}

var openPurgeLog = sync.OnceValues(func() (_ *purgeLog, err error) {
	l := new(purgeLog)
	if l.count, err = shared.OpenCounter("gateway purges"); err != nil {
		return nil, err
	}
	l.patterns, err = shared.OpenCache("gateway purges", shared.CacheConfig{MaxEntries: purgesKept, MaxEntrySize: maxPurgeSize})
	return l, err
})

// add writes a pattern before it raises the count, or a worker could miss it and drop everything.
func (l *purgeLog) add(pattern string) error {
	for n := l.count.Load() + 1; ; n++ {
		added, err := l.patterns.CompareAndSwap(strconv.FormatInt(n, 10), nil, []byte(pattern), purgeKeptFor)
		if err != nil {
			return err
		}
		if added {
			for l.count.Add(1) < n { // the worker that wrote the one before has yet to count it
			}
			return nil
		}
	}
}

func (l *purgeLog) get(n int64) string {
	if pattern, ok := l.patterns.Get(nil, strconv.FormatInt(n, 10)); ok {
		return string(pattern)
	}
	return everything
}

// purge takes a URL, or the start of some and an asterisk.
func (c *routeCache) purge(pattern string) error {
	if prefix, isPrefix := strings.CutSuffix(pattern, "*"); isPrefix {
		return c.PurgePrefix(prefix)
	}
	return c.Purge(pattern)
}

// admin answers POST /purge with the pattern as its body, besides metrics and health probes.
func (b *builder) admin() brisk.RequestHandler {
	observe, caches := b.metrics.Handler(b.draining), b.caches
	return func(ctx *brisk.RequestCtx) {
		switch {
		case string(ctx.Path()) != "/purge":
			observe(ctx)
		case !ctx.IsPost() || len(ctx.PostBody()) == 0:
			ctx.Error("POST a URL, the start of some and *, or * alone\n", brisk.StatusBadRequest)
		case len(ctx.Request.Header.Peek(brisk.HeaderOrigin)) > 0:
			ctx.Error("a web page may not purge\n", brisk.StatusForbidden)
		case len(caches) == 0:
			ctx.Error("no route has a cache\n", brisk.StatusConflict)
		default:
			if err := caches[0].announce(strings.TrimSpace(string(ctx.PostBody()))); err != nil {
				ctx.Error(errs.Text(err)+"\n", brisk.StatusBadRequest)
			} else {
				ctx.SetBodyString("purged\n")
			}
		}
	}
}

// announce purges every cache of every worker, if this one finds the pattern valid.
func (c *routeCache) announce(pattern string) error {
	if pattern != everything {
		if err := c.purge(pattern); err != nil {
			return err
		}
	}
	if longest := maxPurgeSize - 32; len(pattern) > longest { // purge a few more than were asked for
		pattern = pattern[:longest] + "*"
	}
	return c.purges.add(pattern)
}

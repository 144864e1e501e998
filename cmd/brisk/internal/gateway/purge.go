package gateway

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cmd/brisk/internal/config"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/hostname"
	"github.com/brisk/brisk/shared"
)

const (
	everything = "*"
	// A cache that has had no request since a purge was forgotten drops all that it holds.
	purgesKept, purgeKeptFor, maxPurgeSize = 4096, 24 * time.Hour, 1024
	writerPatience                         = 5 * time.Second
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
			l.count.Add(1)
			l.awaitCount(n)
			return nil
		}
	}
}

// awaitCount waits for the writers of earlier patterns to count theirs, and counts for one that seems to have died.
// If it was only slow, the count passes the last pattern, and the caches drop everything.
func (l *purgeLog) awaitCount(n int64) {
	for began := time.Now(); l.count.Load() < n; time.Sleep(time.Millisecond) {
		if time.Since(began) > writerPatience {
			l.count.Add(1)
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
	observe, caches, listeners := b.metrics.Handler(b.draining), b.caches, b.config.Listeners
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
			pattern := strings.TrimSpace(string(ctx.PostBody()))
			if err := checkOrigin(pattern, listeners); err != nil {
				ctx.Error(err.Error()+"\n", brisk.StatusBadRequest)
			} else if err := caches[0].announce(pattern); err != nil {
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

// checkOrigin refuses a pattern whose host, scheme or port no site has. What is no URL is left for the cache to refuse.
// A URL without a port always passes that test, since port 80 or 443 may be forwarded to the listener.
func checkOrigin(pattern string, listeners []config.Listener) error {
	scheme, rest, isURL := strings.Cut(strings.ToLower(strings.TrimSuffix(pattern, "*")), "://")
	if !isURL {
		return nil
	}
	origin := url.URL{Host: rest[:strings.IndexAny(rest+"/", "/?#")]}
	host, err := hostname.Pattern(origin.Hostname())
	if err != nil {
		host = origin.Hostname() // which only a site for every name has
	}
	secure, port := scheme == "https", origin.Port()
	anyPort := port == "" || secure && port == "443" || !secure && port == "80"
	var served []string
	for _, l := range listeners {
		var sites hostname.Table[config.Binding]
		for name, binding := range l.Hosts {
			sites.Add(name, binding)
		}
		if binding, ok := sites.Find(host); !ok || binding.Redirect {
			continue
		}
		if l.TLS == secure && (anyPort || l.Address.Port == port || l.Address.Port == "0") {
			return nil
		}
		protocol := "http"
		if l.TLS {
			protocol = "https"
		}
		served = append(served, protocol+" on port "+l.Address.Port)
	}
	if served != nil {
		return fmt.Errorf("%.200q is served only by %s: correct the scheme or the port, or purge *", host, strings.Join(served, " and "))
	}
	return fmt.Errorf("no site has the host %.200q", host)
}

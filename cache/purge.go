package cache

import (
	"fmt"
	"iter"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
)

// Purge removes all responses for a URL such as "https://example.com/a?b=1", even those that are still being fetched.
// The scheme is that of the server's own connection, and the path and query are spelled as clients send them.
// It returns an error if rawURL is not of that form.
func (c *Cache) Purge(rawURL string) error {
	key, err := parseKey(rawURL)
	if err == nil {
		c.purge(key)
	}
	return err
}

// PurgePrefix is Purge for every URL that starts with prefix. A prefix without a path stands for its whole host.
// It takes time in proportion to the number of stored URLs.
func (c *Cache) PurgePrefix(prefix string) error {
	key, err := parseKey(prefix)
	if err == nil {
		c.purgePrefix(key)
	}
	return err
}

// PurgeAll is Purge for every URL.
func (c *Cache) PurgeAll() { c.purgePrefix("") }

func parseKey(rawURL string) (string, error) {
	scheme, rest, _ := strings.Cut(rawURL, "://")
	rest, _, _ = strings.Cut(rest, "#")
	host, target := rest, ""
	if end := strings.IndexAny(rest, "/?"); end >= 0 {
		host, target = rest[:end], strings.TrimPrefix(rest[end:], "/")
	}
	secure := strings.EqualFold(scheme, "https")
	key, ok := appendKey(nil, secure, host, "/"+target)
	if !ok || host == "" || !secure && !strings.EqualFold(scheme, "http") {
		return "", fmt.Errorf("brisk: cache: cannot purge %.200q: give a URL such as https://example.com/path", rawURL)
	}
	return string(key), nil
}

func (c *Cache) purge(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p := c.pending[key]; p != nil {
		p.purged = true
		delete(c.pending, key)
	}
	c.resources.Invalidate(key)
}

// purgePrefix takes the fetches first: one that ends meanwhile has then stored its response, where the second loop finds it.
func (c *Cache) purgePrefix(prefix string) {
	c.mu.Lock()
	keys := slices.Collect(maps.Keys(c.pending))
	c.mu.Unlock()
	for _, keys := range []iter.Seq[string]{slices.Values(keys), c.resources.Keys()} {
		for key := range keys {
			if strings.HasPrefix(key, prefix) {
				c.purge(key)
			}
		}
	}
}

// passUnsafe passes on a request that may change things, and purges what it has outdated (RFC 9111, 4.4).
func (h *handler) passUnsafe(ctx *brisk.RequestCtx) *result {
	head := msgstate.RequestHeadOf(&ctx.Request.Header)
	key, ok := keyOf(ctx, head)
	if !ok {
		key, _ = parseKey(mem.String(head.Target)) // the absolute form
	}
	key = strings.Clone(key) // the handler may reset the request
	if h.pass(ctx, otherMethod) == nil {
		h.purge(key) // nobody knows what became of it
		return nil
	}
	if ctx.Response.StatusCode() >= brisk.StatusBadRequest {
		return otherMethod
	}
	h.purge(key)
	for _, name := range [...]string{brisk.HeaderLocation, brisk.HeaderContentLocation} {
		if reference, _ := field(msgstate.ResponseHeadOf(&ctx.Response.Header).Fields.All, name); reference != "" {
			h.purgeOnSameHost(key, reference)
		}
	}
	return otherMethod
}

// purgeOnSameHost keeps the scheme of key, since TLS may have ended before the request came here.
func (c *Cache) purgeOnSameHost(key, reference string) {
	base, err := url.Parse(key)
	if err != nil {
		return
	}
	if u, err := base.Parse(reference); err == nil && strings.EqualFold(u.Hostname(), base.Hostname()) {
		c.purge(base.Scheme + "://" + base.Host + u.RequestURI())
	}
}

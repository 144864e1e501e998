package cache

import (
	"strings"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

// maxHeuristic is the longest that a response stays fresh by its Last-Modified alone.
const maxHeuristic = 24 * time.Hour

// policyNames are the fields of which a policy is made, besides those of a kind.
const policyNames = "Cache-Control,CDN-Cache-Control,Expires,Last-Modified,ETag,Vary"

// A policy is what the header of a response says about reusing it.
type policy struct {
	directives
	lifetime time.Duration
	explicit bool          // the lifetime is stated, not guessed
	born     time.Duration // the time of the Cache at which its age was zero
	modified time.Time     // Last-Modified, or else Date (RFC 9111, 4.3.2)
}

// readPolicy returns the policy of a response that arrived at now, and took so long. It reports false if no shared
// cache may store it (RFC 9111, 3), or if it could never be reused. The header must have a Date.
func readPolicy(list []fields.Field, status int, now, took time.Duration) (p policy, ok bool) {
	p.parse(joined(list, brisk.HeaderCacheControl))
	personal := p.has(private) // which outweighs even CDN-Cache-Control
	_, expiresLines := field(list, brisk.HeaderExpires)
	if targeted, ok := parseTargeted(joined(list, headerCDNCacheControl)); ok {
		p.directives, expiresLines = targeted, 0
	}
	p.explicit = p.has(sharedMaxAge|maxAge) || expiresLines > 0
	age, knownAge := readAge(list)
	if personal || p.has(private|noStore) || !knownAge || !p.allowsStatus(status) {
		return p, false
	}

	received := time.Now()
	date, dated := dateField(list, brisk.HeaderDate)
	if !dated {
		date = received
	}
	modified, hasModified := dateField(list, brisk.HeaderLastModified)
	if p.modified = date; hasModified {
		p.modified = modified
	}
	// RFC 9111, 4.2.3. A Date has no fractions of a second, so the time of receipt loses its own.
	p.born = now - min(max(received.Truncate(time.Second).Sub(date), age+took), forever)
	switch {
	case p.has(noCache):
	case p.has(sharedMaxAge):
		p.lifetime = p.sharedMaxAge
	case p.has(maxAge):
		p.lifetime = p.maxAge
	case expiresLines > 0:
		if expires, ok := dateField(list, brisk.HeaderExpires); ok {
			p.lifetime = min(max(expires.Sub(date), 0), forever)
		}
	case hasModified:
		p.lifetime = min(max(date.Sub(modified)/10, 0), maxHeuristic)
	}
	return p, hasModified || hasField(list, brisk.HeaderETag) || p.lifetime+p.staleWhileRevalidate+p.staleIfError > 0
}

func (p *policy) allowsStatus(status int) bool {
	switch status {
	case 200, 203, 204, 300, 301, 308, 404, 405, 410, 414, 501: // RFC 9110, 15.1
		return true
	case 206, 304, 412, 416, 417, 428, 429, 431, 511: // answers to fields that are not in the key, and RFC 6585
		return false
	}
	return status >= 200 && (p.explicit || p.has(public)) && (!p.has(mustUnderstand) || http1.StatusLine(status) != "")
}

// readAge returns the first member of Age, or zero if there is no such field (RFC 9111, 5.1). The age is unknown if
// that is no number, or the field comes twice. Storing is optional, and a wrong guess would keep a response beyond its time.
func readAge(list []fields.Field) (age time.Duration, known bool) {
	value, lines := field(list, brisk.HeaderAge)
	first, _, _ := strings.Cut(value, ",")
	age, known = parseSeconds(first)
	return age, lines == 0 || lines == 1 && known
}

func dateField(list []fields.Field, name string) (time.Time, bool) {
	value, _ := field(list, name)
	if value == "" {
		return time.Time{}, false
	}
	date, err := bytesconv.ParseHTTPDate(mem.Bytes(value))
	return date, err == nil
}

// suits reports whether the response may be stored from, or given to, a request with these credentials.
// RFC 9111, 3.5 also counts must-revalidate, but APIs send that with personal answers.
func (p *policy) suits(r *request) bool {
	return p.has(public|sharedMaxAge) || !r.authorized && (p.explicit || !r.cookies)
}

// staleness returns for how long the response has been stale. It is negative while that is fresh.
func (p *policy) staleness(now time.Duration) time.Duration { return now - p.born - p.lifetime }

// refuses reports whether the request wants something newer, whatever the response allows.
func (p *policy) refuses(r *request, now time.Duration) bool {
	return r.has(noCache) || r.has(maxAge) && now-p.born >= r.maxAge || r.has(minFresh) && p.staleness(now) > -r.minFresh
}

// answers reports whether the response can be sent without asking the handler.
func (p *policy) answers(r *request, now time.Duration) bool {
	stale := p.staleness(now)
	return !p.refuses(r, now) && (stale < 0 || stale < r.maxStale && !p.has(noCache|mustRevalidate|sharedMaxAge))
}

// answersWhileRevalidating applies stale-while-revalidate (RFC 5861, 3).
func (p *policy) answersWhileRevalidating(r *request, now time.Duration) bool {
	return !p.has(noCache|mustRevalidate) && !p.refuses(r, now) && p.staleness(now) < p.staleWhileRevalidate
}

// answersOnError applies stale-if-error (RFC 5861, 4).
// After s-maxage only the response itself can allow it (RFC 9111, 5.2.2.10).
func (p *policy) answersOnError(r *request, now time.Duration) bool {
	stale := p.staleness(now)
	return !p.has(noCache|mustRevalidate) && (stale < p.staleIfError || stale < r.staleIfError && !p.has(sharedMaxAge))
}

// isOutage reports whether stale-if-error covers the status.
func isOutage(status int) bool { return status == 500 || status >= 502 && status <= 504 }

package middleware

import (
	"net/url"
	"slices"
	"strings"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
)

var subdomainBytes = bytesconv.SetOf(bytesconv.Alphanumeric + "-._")

// An originSet holds origins as browsers send them.
type originSet struct {
	exact   []string
	parents []parentOrigin
}

// A parentOrigin is what stands before and after the star of "https://*.example.com".
type parentOrigin struct{ before, after string }

func newOriginSet(constructor string, origins []string) (set originSet) {
	for _, given := range origins {
		origin, ok := canonicalOrigin(given)
		before, after, starred := strings.Cut(origin, "*")
		switch {
		case !ok:
			badConfig(constructor, "%q is not an origin such as https://example.com: it has a scheme, an ASCII host and no path", given)
		case !starred:
			set.exact = append(set.exact, origin)
		case !strings.HasSuffix(before, "://") || !isParentDomain(after):
			badConfig(constructor, "in %q, a star can only stand for the subdomains of a domain, as in https://*.example.com", given)
		default:
			set.parents = append(set.parents, parentOrigin{before, after})
		}
	}
	return set
}

func canonicalOrigin(text string) (origin string, ok bool) {
	origin = strings.ToLower(text)
	u, err := url.Parse(origin)
	if err != nil || u.Hostname() == "" || origin != u.Scheme+"://"+u.Host || strings.HasSuffix(origin, ":") ||
		strings.ContainsFunc(origin, func(r rune) bool { return r > '~' || r == ',' }) {
		return "", false
	}
	if port := u.Port(); u.Scheme == "https" && port == "443" || u.Scheme == "http" && port == "80" {
		origin = strings.TrimSuffix(origin, ":"+port)
	}
	return origin, true
}

func isParentDomain(afterStar string) bool {
	host, _, _ := strings.Cut(afterStar, ":")
	domain, dotted := strings.CutPrefix(host, ".")
	return dotted && !strings.Contains(domain, "*") && (strings.Contains(strings.Trim(domain, "."), ".") || domain == "localhost")
}

func (s *originSet) has(origin string) bool {
	return slices.Contains(s.exact, origin) || slices.ContainsFunc(s.parents, func(p parentOrigin) bool {
		rest, begins := strings.CutPrefix(origin, p.before)
		sub, ends := strings.CutSuffix(rest, p.after)
		return begins && ends && sub != "" && subdomainBytes.HasAll(mem.Bytes(sub))
	})
}

package cache

import (
	"strings"
	"time"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// forever is the greatest number of seconds that counts (RFC 9111, 1.2.2).
const forever = 1 << 31 * time.Second

// A directive is a set of the directives of Cache-Control that the cache acts on.
type directive uint16

const (
	maxAge directive = 1 << iota
	sharedMaxAge
	staleWhileRevalidate
	staleIfError
	maxStale
	minFresh
	noCache
	noStore
	private
	public
	mustRevalidate
	mustUnderstand
	onlyIfCached
)

var directiveNames = [...]struct {
	name string
	directive
}{
	{"max-age", maxAge}, {"s-maxage", sharedMaxAge}, {"stale-while-revalidate", staleWhileRevalidate},
	{"stale-if-error", staleIfError}, {"max-stale", maxStale}, {"min-fresh", minFresh},
	{"no-cache", noCache}, {"no-store", noStore}, {"private", private}, {"public", public},
	{"must-revalidate", mustRevalidate}, {"proxy-revalidate", mustRevalidate},
	{"must-understand", mustUnderstand}, {"only-if-cached", onlyIfCached},
}

// directiveNamed returns zero for a name that the cache does not know.
func directiveNamed(name string) directive {
	for i := range directiveNames {
		if known := &directiveNames[i]; fields.EqualFold(name, known.name) {
			return known.directive
		}
	}
	return 0
}

// directives is what a Cache-Control field says. A time is zero if its directive is missing.
type directives struct {
	present directive

	maxAge, sharedMaxAge, staleWhileRevalidate, staleIfError, maxStale, minFresh time.Duration
}

// has reports whether any of the given directives is present.
func (d *directives) has(set directive) bool { return d.present&set != 0 }

// argument returns where the time of a directive belongs, or nil if it takes none.
func (d *directives) argument(of directive) *time.Duration {
	switch of {
	case maxAge:
		return &d.maxAge
	case sharedMaxAge:
		return &d.sharedMaxAge
	case staleWhileRevalidate:
		return &d.staleWhileRevalidate
	case staleIfError:
		return &d.staleIfError
	case maxStale:
		return &d.maxStale
	case minFresh:
		return &d.minFresh
	}
	return nil
}

// parse adds a line of Cache-Control. Of a repeated directive the first counts, and an invalid time is zero
// (RFC 9111, 4.2.1). no-cache and private that name fields count as if they named none.
func (d *directives) parse(line string) {
	for line != "" {
		var element string
		element, line = fields.CutUnquoted(line, ',')
		if hasOpenQuote(element) {
			d.present |= noStore // since it hides whatever follows
		}
		for element != "" { // people write "max-age=60; private" too
			var part string
			part, element = fields.CutUnquoted(element, ';')
			d.add(fields.TrimSpace(part))
		}
	}
}

func (d *directives) add(element string) {
	end := fields.Token.Skip(mem.Bytes(element), 0)
	found, text := directiveNamed(element[:end]), strings.TrimPrefix(element[end:], "=")
	if found == 0 || d.has(found) {
		return
	}
	d.present |= found
	if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
		text = text[1 : len(text)-1]
	}
	if found == maxStale && end == len(element) {
		d.maxStale = forever
	} else if argument := d.argument(found); argument != nil {
		*argument, _ = parseSeconds(text)
	}
}

func hasOpenQuote(s string) (open bool) {
	for i := 0; i < len(s); i++ {
		if s[i] == '"' {
			open = !open
		} else if s[i] == '\\' && open {
			i++
		}
	}
	return open
}

// parseSeconds reads delta-seconds (RFC 9111, 1.2.2).
func parseSeconds(text string) (d time.Duration, ok bool) {
	var seconds int64
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return 0, false
		}
		seconds = min(10*seconds+int64(text[i]-'0'), int64(forever/time.Second))
	}
	return time.Duration(seconds) * time.Second, text != ""
}

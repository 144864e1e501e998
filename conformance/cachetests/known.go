//go:build linux

package main

const (
	cookiesArePrivate = "a response that sets a cookie is never stored, or one visitor would get another's session"
	firstAgeCounts    = "it wants a list in Age to make a response stale, where RFC 9111, 5.1 says to use the first member"
	cannotBePassed    = "it wants the origin's second response, which the origin never sends; brisk answers 502 and not " +
		"with the stale response, as RFC 9111, 4.2.4 says"
)

// knownFailures has each required case that brisk fails, with the reason.
// The two for Set-Cookie2 pass: RFC 6265 made that field obsolete, and the cache treats it like any other.
var knownFailures = map[string]string{
	"headers-store-Set-Cookie":            cookiesArePrivate,
	"304-etag-update-response-Set-Cookie": cookiesArePrivate,
	"304-etag-update-response-ETag":       "its 304 has another strong ETag than the stored response, which it then must not refresh (RFC 9111, 4.3.4)",
	"age-parse-dup-0":                     firstAgeCounts,
	"age-parse-dup-old":                   firstAgeCounts,
	"stale-close-must-revalidate":         cannotBePassed,
	"stale-close-proxy-revalidate":        cannotBePassed,
	"stale-close-no-cache":                cannotBePassed,
	"stale-close-s-maxage=2":              cannotBePassed,
}

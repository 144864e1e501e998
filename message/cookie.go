package message

import (
	"sync"
	"time"

	"github.com/brisk/brisk/hook"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/nocopy"
)

var (
	// CookieExpireDelete is a time long past. Given to SetExpire, it makes a client drop the cookie.
	CookieExpireDelete = time.Date(2009, time.November, 10, 23, 0, 0, 0, time.UTC)

	// CookieExpireUnlimited is what Expire returns for a cookie that has no expiry time.
	CookieExpireUnlimited time.Time
)

// CookieSameSite says whether a browser sends a cookie with requests that another site starts.
type CookieSameSite int

// The forms of the SameSite attribute.
const (
	CookieSameSiteDisabled    CookieSameSite = iota // no attribute
	CookieSameSiteDefaultMode                       // "SameSite" alone: the browser decides
	CookieSameSiteLaxMode                           // only when the user navigates to this site
	CookieSameSiteStrictMode                        // never
	CookieSameSiteNoneMode                          // always; browsers then insist on Secure
)

// A Cookie is the value of a Set-Cookie field (RFC 6265).
//
// Its setters turn CR, LF, NUL and ';' into spaces, so no text can end the field or add an attribute.
// The bytes that it returns are valid until it is reset, parsed into, copied into or released.
// It must not be copied (use CopyTo), or used by two goroutines at once.
type Cookie struct {
	noCopy nocopy.Marker

	cookieParts
	arena mem.Arena
}

type cookieParts struct {
	key, value, domain, path      []byte
	text                          rendering
	expire                        time.Time
	maxAge                        int
	sameSite                      CookieSameSite
	httpOnly, secure, partitioned bool
}

var cookiePool = sync.Pool{New: func() any { return new(Cookie) }}

// AcquireCookie returns an empty Cookie from a pool.
func AcquireCookie() *Cookie { return cookiePool.Get().(*Cookie) }

// ReleaseCookie returns c to the pool. Neither c nor any bytes that it returned may be used afterwards.
func ReleaseCookie(c *Cookie) {
	c.Reset()
	cookiePool.Put(c)
}

// Reset empties c and keeps its memory for reuse.
func (c *Cookie) Reset() {
	c.cookieParts = cookieParts{}
	c.arena.Reset()
}

// CopyTo makes c a copy of src. Mind the direction, which is the reverse of every other CopyTo.
func (c *Cookie) CopyTo(src *Cookie) {
	if c == src {
		return
	}
	a := &c.arena
	a.Reset()
	c.cookieParts, c.text = src.cookieParts, nil
	c.key, c.value = mem.Copy(a, src.key), mem.Copy(a, src.value)
	c.domain, c.path = mem.Copy(a, src.domain), mem.Copy(a, src.path)
}

// Key returns the cookie's name.
func (c *Cookie) Key() []byte { return c.key }

// SetKey sets the cookie's name.
func (c *Cookie) SetKey(key string) { c.key = blankCookieBreaks(mem.Copy(&c.arena, key)) }

// SetKeyBytes is SetKey for bytes.
func (c *Cookie) SetKeyBytes(key []byte) { c.SetKey(mem.String(key)) }

// Value returns the cookie's value, without the quotes that it may have come in.
func (c *Cookie) Value() []byte { return c.value }

// SetValue sets the cookie's value. It is not encoded.
func (c *Cookie) SetValue(value string) { c.value = blankCookieBreaks(mem.Copy(&c.arena, value)) }

// SetValueBytes is SetValue for bytes.
func (c *Cookie) SetValueBytes(value []byte) { c.SetValue(mem.String(value)) }

// Domain returns the Domain attribute.
func (c *Cookie) Domain() []byte { return c.domain }

// SetDomain sets the domain to which, with its subdomains, the cookie is sent.
func (c *Cookie) SetDomain(domain string) { c.domain = blankCookieBreaks(mem.Copy(&c.arena, domain)) }

// SetDomainBytes is SetDomain for bytes.
func (c *Cookie) SetDomainBytes(domain []byte) { c.SetDomain(mem.String(domain)) }

// Path returns the Path attribute.
func (c *Cookie) Path() []byte { return c.path }

// SetPath sets the path under which the cookie is sent. It is decoded and normalised as URI.Path is.
func (c *Cookie) SetPath(path string) {
	c.path = blankCookieBreaks(normalPath(&c.arena, mem.Bytes(path)))
}

// SetPathBytes is SetPath for bytes.
func (c *Cookie) SetPathBytes(path []byte) { c.SetPath(mem.String(path)) }

// Expire returns the Expires attribute, or CookieExpireUnlimited if there is none.
func (c *Cookie) Expire() time.Time {
	if c.expire.IsZero() {
		return hook.Value(&CookieExpireUnlimited)
	}
	return c.expire
}

// SetExpire sets when a client drops the cookie. With the zero time it lasts for the browser's session.
func (c *Cookie) SetExpire(expire time.Time) { c.expire = expire }

// MaxAge returns the cookie's lifetime in seconds: zero if none is set, negative if it is over.
func (c *Cookie) MaxAge() int { return c.maxAge }

// SetMaxAge sets a lifetime in seconds, which is written in place of the expiry time.
// Zero removes it. A negative one is written as "max-age=0", which deletes the cookie.
func (c *Cookie) SetMaxAge(seconds int) { c.maxAge = seconds }

// HTTPOnly reports whether the cookie is hidden from scripts.
func (c *Cookie) HTTPOnly() bool { return c.httpOnly }

// SetHTTPOnly sets whether the cookie is hidden from scripts.
func (c *Cookie) SetHTTPOnly(httpOnly bool) { c.httpOnly = httpOnly }

// Secure reports whether the cookie is sent over HTTPS only.
func (c *Cookie) Secure() bool { return c.secure }

// SetSecure sets whether the cookie is sent over HTTPS only.
func (c *Cookie) SetSecure(secure bool) { c.secure = secure }

// SameSite returns the SameSite attribute.
func (c *Cookie) SameSite() CookieSameSite { return c.sameSite }

// SetSameSite sets the SameSite attribute. CookieSameSiteNoneMode also turns Secure on.
func (c *Cookie) SetSameSite(mode CookieSameSite) {
	c.sameSite = mode
	if mode == CookieSameSiteNoneMode {
		c.secure = true
	}
}

// Partitioned reports whether a browser keeps the cookie apart for each site that embeds this one.
func (c *Cookie) Partitioned() bool { return c.partitioned }

// SetPartitioned sets the Partitioned attribute. Turning it on also turns Secure on and sets the path to "/".
func (c *Cookie) SetPartitioned(partitioned bool) {
	c.partitioned = partitioned
	if partitioned {
		c.secure = true
		c.SetPath("/")
	}
}

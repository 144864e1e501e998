package message

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
)

var (
	// ErrNoCookies is the error for parsing an empty Set-Cookie value.
	ErrNoCookies = errors.New("brisk: no cookie in an empty value")

	// ErrInvalidCookieValue is the error for parsing a cookie whose value holds a quote or a backslash.
	ErrInvalidCookieValue = errors.New("brisk: invalid cookie value")
)

// Parse replaces c with the cookie in a Set-Cookie value. An attribute that is unknown or
// malformed is skipped (RFC 6265, 5.2). After an error c is empty.
func (c *Cookie) Parse(src string) error { return c.ParseBytes(mem.Bytes(src)) }

// ParseBytes is Parse for bytes.
func (c *Cookie) ParseBytes(src []byte) error {
	c.cookieParts = cookieParts{}
	if !c.arena.Holds(src) {
		c.arena.Reset()
	}
	if len(src) == 0 {
		return ErrNoCookies
	}
	key, value, rest := cutCookiePair(mem.Copy(&c.arena, src))
	if !isCookieValue(value) {
		return ErrInvalidCookieValue
	}
	c.key, c.value = blankCookieBreaks(key), blankCookieBreaks(value)
	for len(rest) > 0 {
		key, value, rest = cutCookiePair(rest)
		if len(key) == 0 {
			c.parseFlag(value)
		} else {
			c.parseAttribute(key, value)
		}
	}
	return nil
}

func (c *Cookie) parseAttribute(name, value []byte) {
	switch string(bytesconv.Lower(name)) {
	case "max-age":
		c.parseMaxAge(value)
	case "expires":
		if t, err := bytesconv.ParseCookieDate(value); err == nil {
			c.expire = t
		}
	case "domain":
		if isCookieValue(value) {
			c.domain = blankCookieBreaks(value)
		}
	case "path":
		if !slices.ContainsFunc(value, unfitForCookiePath) {
			c.path = blankCookieBreaks(value)
		}
	case "samesite":
		c.parseSameSite(value)
	default:
		c.parseFlag(name) // a flag's value is ignored
	}
}

func (c *Cookie) parseFlag(name []byte) {
	switch string(bytesconv.Lower(name)) {
	case "samesite":
		c.sameSite = CookieSameSiteDefaultMode
	case "httponly":
		c.httpOnly = true
	case "secure":
		c.secure = true
	case "partitioned":
		c.partitioned = true
	}
}

// unfitForCookiePath lets CR and LF pass, because they are turned into spaces.
func unfitForCookiePath(c byte) bool { return (c < ' ' || c > '~') && c != '\r' && c != '\n' }

func (c *Cookie) parseMaxAge(value []byte) {
	digits, negative := bytes.CutPrefix(value, []byte("-"))
	seconds, err := ParseUint(digits)
	switch {
	case err != nil:
	case negative || seconds == 0:
		c.maxAge = -1
	default:
		c.maxAge = seconds
	}
}

func (c *Cookie) parseSameSite(value []byte) {
	switch string(bytesconv.Lower(value)) {
	case "lax":
		c.sameSite = CookieSameSiteLaxMode
	case "strict":
		c.sameSite = CookieSameSiteStrictMode
	case "none":
		c.sameSite = CookieSameSiteNoneMode
	}
}

// AppendBytes appends the cookie as the value of a Set-Cookie field.
func (c *Cookie) AppendBytes(dst []byte) []byte {
	if len(c.key) > 0 {
		dst = append(append(dst, c.key...), '=')
	}
	dst = append(dst, c.value...)
	if c.maxAge != 0 {
		dst = AppendUint(append(dst, "; max-age="...), max(c.maxAge, 0))
	} else if !c.expire.IsZero() {
		dst = AppendHTTPDate(append(dst, "; expires="...), c.expire)
	}
	if len(c.domain) > 0 {
		dst = append(append(dst, "; domain="...), c.domain...)
	}
	if len(c.path) > 0 {
		dst = append(append(dst, "; path="...), c.path...)
	}
	if c.httpOnly {
		dst = append(dst, "; HttpOnly"...)
	}
	if c.secure {
		dst = append(dst, "; secure"...)
	}
	if uint(c.sameSite) < uint(len(sameSiteAttributes)) {
		dst = append(dst, sameSiteAttributes[c.sameSite]...)
	}
	if c.partitioned {
		dst = append(dst, "; Partitioned"...)
	}
	return dst
}

var sameSiteAttributes = [...]string{
	CookieSameSiteDefaultMode: "; SameSite",
	CookieSameSiteLaxMode:     "; SameSite=Lax",
	CookieSameSiteStrictMode:  "; SameSite=Strict",
	CookieSameSiteNoneMode:    "; SameSite=None",
}

// Cookie returns what AppendBytes appends.
func (c *Cookie) Cookie() []byte { return c.text.keep(&c.arena, c.AppendBytes(c.text.room(&c.arena))) }

// String returns a copy of what Cookie returns.
func (c *Cookie) String() string { return string(c.Cookie()) }

// WriteTo writes what Cookie returns to w.
func (c *Cookie) WriteTo(w io.Writer) (int64, error) { return writeRendering(w, c.Cookie()) }

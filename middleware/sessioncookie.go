package middleware

import (
	"cmp"
	"strings"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

var cookiePathBytes = bytesconv.SetOf(bytesconv.Alphanumeric + "/-._~")

type sessionCookie struct {
	name, domain, path string
	sameSite           brisk.CookieSameSite
	secure             bool
}

func newSessionCookie(config SessionsConfig) sessionCookie {
	c := sessionCookie{
		domain:   config.Domain,
		path:     cmp.Or(config.Path, "/"),
		sameSite: cmp.Or(config.SameSite, brisk.CookieSameSiteLaxMode),
		secure:   !config.Insecure,
	}
	c.name = cmp.Or(config.Cookie, c.strongestPrefix()+"session")
	if problem := c.problem(); problem != "" {
		badConfig("Sessions", "%s", problem)
	}
	return c
}

func (c *sessionCookie) strongestPrefix() string {
	switch {
	case !c.secure:
		return ""
	case c.domain != "" || c.path != "/":
		return "__Secure-"
	}
	return "__Host-"
}

// problem says why browsers would drop the cookie, or returns "".
func (c *sessionCookie) problem() string {
	name := strings.ToLower(c.name)
	switch {
	case !fields.IsToken(c.name):
		return "Cookie is not a cookie's name"
	case !subdomainBytes.HasAll(mem.Bytes(c.domain)):
		return "Domain is not an ASCII domain without a scheme or port"
	case c.path[0] != '/' || !cookiePathBytes.HasAll(mem.Bytes(c.path)):
		return `Path must start with a slash, and have only letters, digits and characters of "/-._~"`
	case c.sameSite != brisk.CookieSameSiteLaxMode && c.sameSite != brisk.CookieSameSiteStrictMode && c.sameSite != brisk.CookieSameSiteNoneMode:
		return "SameSite must be Lax, Strict or None"
	case !c.secure && (c.sameSite == brisk.CookieSameSiteNoneMode || strings.HasPrefix(name, "__secure-")):
		return "browsers drop an Insecure cookie that has SameSite None or a name with __Secure-"
	case strings.HasPrefix(name, "__host-") && c.strongestPrefix() != "__Host-":
		return "browsers drop a cookie named with __Host- if it has a Domain or a Path, or is Insecure"
	}
	return ""
}

func (c *sessionCookie) send(resp *brisk.Response, id string, lifetime time.Duration) {
	c.set(resp, id, int(min(wholeSeconds(lifetime), 1<<31-1)))
}

func (c *sessionCookie) withdraw(resp *brisk.Response) { c.set(resp, "", -1) }

func (c *sessionCookie) set(resp *brisk.Response, value string, maxAge int) {
	var cookie brisk.Cookie
	cookie.SetKey(c.name)
	cookie.SetValue(value)
	cookie.SetDomain(c.domain)
	cookie.SetPath(c.path)
	cookie.SetMaxAge(maxAge)
	cookie.SetHTTPOnly(true)
	cookie.SetSecure(c.secure)
	cookie.SetSameSite(c.sameSite)
	resp.Header.SetCookie(&cookie)
	resp.Header.Set(brisk.HeaderCacheControl, "no-store") // a cache would give the id to others
}

package middleware_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
)

const allowOrigin = "Access-Control-Allow-Origin"

func TestCORSGrantsOnlyListedOrigins(t *testing.T) {
	h := middleware.CORS(middleware.CORSConfig{
		Origins:       []string{"HTTPS://App.test:443", "https://*.shop.test", "http://[::1]:3000"},
		ExposeHeaders: []string{"Link"},
		Credentials:   true,
	})(func(ctx *brisk.RequestCtx) { ctx.Response.Header.Set("Vary", "Accept") })
	for _, origin := range []string{"https://app.test", "https://a.shop.test", "https://a.b.shop.test", "http://[::1]:3000"} {
		call(t, h, "GET /", "origin: "+origin).has(allowOrigin, origin).has("Vary", "Accept,Origin").
			has("Access-Control-Allow-Credentials", "true").has("Access-Control-Expose-Headers", "Link")
	}
	for _, origin := range []string{"", "null", "http://app.test", "https://app.test:8443", "https://app.test.other.test",
		"https://shop.test", "https://.shop.test", "https://myshop.test", "https://other.test/.shop.test"} {
		call(t, h, "GET /", "Origin: "+origin).has(allowOrigin, "").has("Vary", "Accept,Origin").has("Access-Control-Allow-Credentials", "")
	}
	call(t, middleware.CORS(middleware.CORSConfig{})(sayOK), "GET /", "Origin: https://app.test").has(allowOrigin, "")
	call(t, middleware.CORS(middleware.CORSConfig{Origins: []string{"*"}})(sayOK), "GET /").has(allowOrigin, "*").has("Vary", "")
}

func TestCORSAnswersPreflightsItself(t *testing.T) {
	const origin, method, headers = "Origin: https://app.test", "Access-Control-Request-Method: ", "Access-Control-Request-Headers: "
	config := middleware.CORSConfig{Origins: []string{"https://app.test"}}
	h := middleware.CORS(config)(sayOK)
	call(t, h, "OPTIONS /", origin, method+"PUT", headers+"authorization,content-type").status(204).
		has(allowOrigin, "https://app.test").has("Access-Control-Allow-Methods", "PUT").
		has("Access-Control-Allow-Headers", "authorization, content-type").has("Access-Control-Max-Age", "600")
	call(t, h, "OPTIONS /", origin, method+"PURGE").status(403).has(allowOrigin, "")
	call(t, h, "OPTIONS /", origin, method+"PUT", headers+"x-other").status(403)
	call(t, h, "OPTIONS /", "Origin: https://other.test", method+"GET").status(403)
	call(t, h, "OPTIONS /", origin).says("ok")

	config.Methods, config.Headers, config.MaxAge = []string{"PURGE"}, []string{"*"}, -time.Second
	h = middleware.CORS(config)(sayOK)
	call(t, h, "OPTIONS /", origin, method+"PURGE", headers+"x-other").status(204).
		has("Access-Control-Allow-Headers", "x-other").has("Access-Control-Max-Age", "0")
	call(t, h, "OPTIONS /", origin, method+"PUT").status(403)
}

func TestCrossOriginProtectionAgreesWithNetHTTP(t *testing.T) {
	const trusted = "https://partner.test"
	h := middleware.CrossOriginProtection(middleware.CrossOriginConfig{TrustedOrigins: []string{trusted}})(sayOK)
	reference := http.NewCrossOriginProtection()
	equal(t, "adding an origin", reference.AddTrustedOrigin(trusted), nil)
	for _, method := range []string{"GET", "HEAD", "OPTIONS", "POST", "DELETE", "TRACE"} {
		for _, site := range []string{"", "none", "same-origin", "same-site", "cross-site", "new"} {
			for _, origin := range []string{"", "null", trusted, "https://example.test", "http://example.test", "https://example.test:81", "https://other.test"} {
				r := httptest.NewRequest(method, "http://example.test/", nil)
				r.Header.Set("Sec-Fetch-Site", site)
				r.Header.Set("Origin", origin)
				got := call(t, h, method+" /", "sec-fetch-site: "+site, "origin: "+origin).StatusCode()
				if err := reference.Check(r); (got == 403) != (err != nil) {
					t.Errorf("%s from %q, %q gets %d; net/http says %v", method, site, origin, got, err)
				}
			}
		}
	}
}

func TestSecurityHeadersYieldToTheConfigAndTheHandler(t *testing.T) {
	h := middleware.SecurityHeaders(middleware.SecurityHeadersConfig{Fields: map[string]string{
		"x-frame-options": "", "Permissions-Policy": "camera=()", "content-security-policy": "default-src 'self'",
	}})(func(ctx *brisk.RequestCtx) { ctx.Response.Header.Set("Referrer-Policy", "no-referrer") })
	call(t, h, "GET /").has("X-Content-Type-Options", "nosniff").has("X-Frame-Options", "").has("Permissions-Policy", "camera=()").
		has("Content-Security-Policy", "default-src 'self'").has("Referrer-Policy", "no-referrer").has("Strict-Transport-Security", "")
}

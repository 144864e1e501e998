package client

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/message"
)

// redirector redirects as the query says, and otherwise describes the request.
func redirector(t *testing.T) *Client {
	return clientOf(t, inMemory.serve(t, answering(func(r *http.Request, body string) string {
		if q := r.URL.Query(); q.Has("status") {
			return fmt.Sprintf("HTTP/1.1 %s X\r\nLocation: %s\r\nSet-Cookie: hop=1; Path=/\r\nContent-Length: 2\r\n\r\ngo", q.Get("status"), q.Get("to"))
		}
		h := r.Header
		return ok(strings.Join(strings.Fields(fmt.Sprintln(r.Method, r.Host+r.RequestURI, h.Get("Authorization"), h.Get("Cookie"), h.Get("Content-Type"), body)), " "))
	})))
}

func redirectTo(status int, location string) string {
	return fmt.Sprintf("http://a.test/d/e?status=%d&to=%s", status, url.QueryEscape(location))
}

func TestRedirectsKeepOrDropMethodBodyAndCredentials(t *testing.T) {
	c := redirector(t)
	for _, hop := range []struct {
		method       string
		status       int
		to, received string
	}{
		{"POST", 301, "/n", "GET a.test/n secret k=v"},
		{"POST", 302, "n?q", "GET a.test/d/n?q secret k=v"},
		{"PUT", 302, "../n", "PUT a.test/n secret k=v a/b body"},
		{"PUT", 303, "?other", "GET a.test/d/e?other secret k=v"},
		{"POST", 307, "http://a.test:80/", "POST a.test:80/ secret k=v a/b body"},
		{"POST", 308, "//b.test/", "POST b.test/ a/b body"},
		{"POST", 303, "http://sub.a.test/", "GET sub.a.test/"},
		{"POST", 303, "http://a.test:81/", "GET a.test:81/"},
		{"POST", 303, "http://b.test/?status=302&to=http://a.test/back", "GET a.test/back"},
	} {
		for _, keepCase := range []bool{false, true} {
			c.StreamResponseBody = keepCase
			req, resp := newRequest(hop.method, redirectTo(hop.status, hop.to)), new(message.Response)
			if keepCase {
				req.Header.DisableNormalizing()
			}
			req.Header.Set("authorization", "secret")
			req.Header.Set("cookie", "k=v")
			req.Header.SetContentType("a/b")
			req.SetBodyString("body")
			wantErr(t, c.DoRedirects(req, resp, 2), nil)
			want(t, hop.to, string(resp.Body()), hop.received)
		}
	}
}

func TestALocationIsFollowedAsItWasWritten(t *testing.T) {
	c := redirector(t)
	req, resp := new(message.Request), new(message.Response)
	for location, asked := range map[string]string{
		"/dl/*/a%2Fb!x":                  "/dl/*/a%2Fb!x",
		"../x//./a b":                    "/x//a%20b",
		"/a%2Fb/c?status=302&to=d%252Fe": "/a%2Fb/d%2Fe",
	} {
		req.SetRequestURI(redirectTo(302, location))
		wantErr(t, c.DoRedirects(req, resp, 2), nil)
		want(t, location, string(resp.Body()), "GET a.test"+asked)
	}
	req.SetRequestURI("http://a.test/own//a%2Fb")
	wantBody(t, c, req, "GET a.test/own/a/b")

	req.SetRequestURI(redirectTo(302, "/x/../y"))
	req.DisableRedirectPathNormalizing = true
	wantErr(t, c.DoRedirects(req, resp, 1), nil)
	want(t, "byte for byte", string(resp.Body()), "GET a.test/x/../y")
}

func TestCredentialsMayFollowToHTTPSButNotFromIt(t *testing.T) {
	var plain, secure message.URI
	plain.Update("http://a.test/")
	secure.Update("https://a.test/")
	want(t, "up", isSameParty(&plain, &secure), true)
	want(t, "down", isSameParty(&secure, &plain), false)
}

func TestRedirectsThatCannotBeFollowedAreErrors(t *testing.T) {
	c := redirector(t)
	c.StreamResponseBody = true
	follow := func(location string) error {
		return c.DoRedirects(newRequest("GET", redirectTo(302, location)), new(message.Response), 3)
	}
	wantErr(t, follow("#loop"), ErrTooManyRedirects)
	wantErr(t, follow(""), ErrMissingLocation)
	for _, location := range []string{"mailto:a@a.test", "ftp://a.test/", "http://"} {
		want(t, location, errors.Is(follow(location), message.ErrorInvalidURI), true)
	}
	for status, wanted := range map[int]error{307: ErrRedirectBodyStream, 303: nil} {
		req := newRequest("POST", redirectTo(status, "/n"))
		req.SetBodyStream(strings.NewReader("once"), -1)
		wantErr(t, c.DoRedirects(req, nil, 1), wanted)
	}
	want(t, "connections still held", c.ConnsCount()-c.IdleConnsCount(), 0)
}

func TestGetAndPostFollowRedirectsIntoTheCallersBuffer(t *testing.T) {
	c := redirector(t)
	c.StreamResponseBody = true
	dst := append(make([]byte, 0, 100), "old"...)
	status, body, err := c.Get(dst, redirectTo(302, "/n"))
	want(t, "get", fmt.Sprint(status, string(body), err, &body[0] == &dst[0]), "200GET a.test/n<nil> true")
	var args message.Args
	args.Set("k", "v w")
	_, body, _ = c.Post(nil, redirectTo(307, "/n"), &args)
	want(t, "post", string(body), "POST a.test/n application/x-www-form-urlencoded k=v+w")
	_, body, _ = c.Post(nil, redirectTo(303, "/n"), &args)
	want(t, "post turned get", string(body), "GET a.test/n")
}

func TestGetTimeoutCoversEveryHop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := inMemory.serve(t, answering(func(*http.Request, string) string {
			time.Sleep(400 * time.Millisecond)
			return "HTTP/1.1 302 X\r\nLocation: /\r\nContent-Length: 0\r\n\r\n"
		}))
		start := time.Now()
		_, _, err := h.GetTimeout(nil, "http://a.test/", time.Second)
		wantErr(t, err, ErrTimeout)
		want(t, "wait", time.Since(start), time.Second)
		time.Sleep(time.Second)
	})
}

func TestJarKeepsCookiesToTheirHostAndOutOfTheRequest(t *testing.T) {
	c := redirector(t)
	c.Jar, _ = cookiejar.New(nil)
	req, resp := newRequest("GET", redirectTo(302, "/n")), new(message.Response)
	req.Header.SetCookie("own", "1")
	wantErr(t, c.DoRedirects(req, resp, 1), nil)
	want(t, "after a hop", string(resp.Body()), "GET a.test/n own=1; hop=1")

	req.SetRequestURI("http://b.test/")
	wantBody(t, c, req, "GET b.test/ own=1")

	req.SetRequestURI("http://a.test/d/")
	c.Jar.SetCookies(&url.URL{Scheme: "http", Host: "a.test"}, []*http.Cookie{{Name: "hop", Value: "2", Path: "/d"}, {Name: "own", Value: "jar"}})
	wantBody(t, c, req, "GET a.test/d/ own=1; hop=2; hop=1")

	req.Header.DelAllCookies()
	req.Header.DisableSpecialHeader()
	req.Header.Set("Host", "a.test")
	wantErr(t, c.Do(req, resp), nil)
	want(t, "left in a request that is sent as written", len(req.Header.PeekAll("Cookie")), 0)
}

func TestJarKeepsQuotesAndReadsDatesAsBrowsersDo(t *testing.T) {
	h := inMemory.serve(t, answering(func(r *http.Request, _ string) string {
		return strings.Replace(ok(r.Header.Get("Cookie")), "\r\n", "\r\nSet-Cookie: SID=\"ajax:06\"\r\nSet-Cookie: j=jar\r\n"+
			"Set-Cookie: gone=1; Expires=Thursday, 01-Jan-70 00:00:01 GMT\r\n", 1)
	}))
	h.Jar, _ = cookiejar.New(nil)
	req := h.request("GET", "/")
	req.Header.Set("Cookie", `j={"a":1}`)
	wantBody(t, h, req, `j={"a":1}`)
	wantBody(t, h, req, `j={"a":1}; SID="ajax:06"`)
	want(t, "left in the request", string(req.Header.Peek("Cookie")), `j={"a":1}`)
}

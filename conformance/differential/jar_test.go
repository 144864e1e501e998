package differential

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/memconn"
)

var (
	jarURL = joined(oneOf("http://"), oneOf("a.test", "a.test", "www.a.test", "a.test:8080", "b.test"),
		oneOf("/", "/shop", "/shop/", "/shop/cart", "/shop//x", "/shop%2Fcart/y", "/a%20b/c", "/blog/*!"))
	// The dates are in the two forms that net/http reads. brisk reads more.
	jarCookie = joined(oneOf("a", "a", "b", "SID", "", "a b"), oneOf("=", "=", " = ", ""),
		oneOf("1", "2", "", `"ajax:06"`, `""`, "x y", "x,y", `"x y"`, `{"a":1}`, `a\b`, "a=b", "é"),
		upTo(2, oneOf("; Path=/", "; Path=/shop", "; path=/shop/", "; Path=x", "; Domain=a.test", "; Domain=.A.test", "; Domain=b.test",
			"; Secure", "; HttpOnly", "; SameSite=Lax", "; Max-Age=0", "; Max-Age=999", "; Max-Age=x", "; Expires=never",
			"; Expires=Thu, 01 Jan 1970 00:00:01 GMT", "; expires=Fri, 01-Jan-2100 00:00:00 GMT")))
)

// cookieSite sets the cookies and makes the redirect that the query asks for, or else tells what it received.
func cookieSite(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	w.Header()["Set-Cookie"] = query["set"]
	if to := query.Get("to"); to != "" {
		w.Header().Set("Location", to)
		w.WriteHeader(http.StatusFound)
		return
	}
	fmt.Fprintf(w, "%s%s %q", r.Host, r.URL.EscapedPath(), r.Header["Cookie"])
}

func TestTheJarSendsWhatNetHTTPSends(t *testing.T) {
	ln := memconn.NewInmemoryListener()
	server := &http.Server{Handler: http.HandlerFunc(cookieSite)}
	go server.Serve(ln)
	defer server.Close()
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return ln.Dial() }}

	r, withCookies, total := rand.New(rand.NewPCG(*seed, 0)), 0, 0
	for range 200 * *scale {
		ours := &brisk.Client{Dial: func(string) (net.Conn, error) { return ln.Dial() }, DisablePathNormalizing: true}
		peer := &http.Client{Transport: transport}
		ours.Jar, _ = cookiejar.New(nil)
		peer.Jar, _ = cookiejar.New(nil)
		var story []string
		var req brisk.Request // reused, so that what one call leaves in it would show
		for range 8 {
			query := url.Values{"set": {jarCookie(r), jarCookie(r)}, "to": {either(oneOf("", "", "next"), jarURL)(r)}}
			page := jarURL(r)
			story = append(story, fmt.Sprintf("%s %q", page, query))
			page += "?" + query.Encode()

			var got brisk.Response
			req.SetRequestURI(page)
			if err := ours.DoRedirects(&req, &got, 1); err != nil {
				t.Fatal(err)
			}
			resp, err := peer.Get(page)
			if err != nil {
				t.Fatal(err)
			}
			want, _ := io.ReadAll(resp.Body)
			if resp.Body.Close(); string(got.Body()) != string(want) {
				t.Fatalf("%s\n   brisk: %s\nnet/http: %s", strings.Join(story, "\n"), got.Body(), want)
			}
			if total++; !strings.HasSuffix(string(want), "[]") {
				withCookies++
			}
		}
		ours.CloseIdleConnections()
	}
	if t.Logf("%d of %d requests had cookies", withCookies, total); withCookies < total/5 {
		t.Error("too few requests had cookies")
	}
}

package client

import (
	"bytes"
	"net/http"
	"net/url"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/message"
)

// callWithJar is retry with the cookies of the client's jar, if it has one. It takes them out of the request again.
func (h *HostClient) callWithJar(call *call, req *message.Request, resp *message.Response) error {
	if h.Jar == nil {
		return h.retry(call, req, resp)
	}
	var visit jarVisit
	visit.begin(h.Jar, req)
	defer visit.restore(req)
	if err := h.retry(call, req, resp); err != nil {
		return err
	}
	visit.store(h.Jar, resp)
	return nil
}

// A jarVisit is one call's dealings with a cookie jar.
type jarVisit struct {
	url   *url.URL
	added map[string]bool // the names of the jar's cookies in the request
}

// begin adds the jar's cookies to req. One that req has already wins.
func (v *jarVisit) begin(jar http.CookieJar, req *message.Request) {
	uri := req.URI()
	v.url = &url.URL{Scheme: string(uri.Scheme()), Host: string(uri.Host()), Path: string(uri.Path())}
	if uri.DisablePathNormalizing {
		v.url.Path = string(bytesconv.AppendUnquoted(nil, uri.PathOriginal()))
	}
	if host := req.Header.Host(); req.UseHostHeader && len(host) > 0 {
		v.url.Host = string(host)
	}
	cookies := jar.Cookies(v.url)
	if len(cookies) == 0 {
		return
	}
	v.added = make(map[string]bool, len(cookies))
	for _, cookie := range cookies {
		v.added[cookie.Name] = true
	}
	req.Header.Cookie("") // splits the fields into pairs
	for _, pair := range msgstate.RequestHeadOf(&req.Header).Cookies() {
		delete(v.added, string(pair.Name))
	}
	for _, cookie := range cookies {
		if v.added[cookie.Name] {
			// Added as a field, because SetCookie would keep only one of two with a name, for different paths.
			pair := http.Cookie{Name: cookie.Name, Value: cookie.Value, Quoted: cookie.Quoted}
			req.Header.Add(message.HeaderCookie, pair.String())
		}
	}
}

// restore takes the jar's cookies out of req again, in one pass: the server decides how many there are.
func (v *jarVisit) restore(req *message.Request) {
	if len(v.added) == 0 {
		return
	}
	head := msgstate.RequestHeadOf(&req.Header)
	head.RemoveCookies(func(pair fields.CookiePair) bool { return v.added[string(pair.Name)] })
	if head.Verbatim { // each is a field of its own
		head.Fields.RemoveFunc(func(f *fields.Field) bool {
			name, _, _ := bytes.Cut(f.Value, []byte("="))
			return string(f.Name) == message.HeaderCookie && v.added[string(name)]
		})
	}
}

func (v *jarVisit) store(jar http.CookieJar, resp *message.Response) {
	var cookies []*http.Cookie
	for _, f := range msgstate.ResponseHeadOf(&resp.Header).Fields.All {
		if f.Kind != fields.SetCookie {
			continue
		}
		if cookie, err := http.ParseSetCookie(string(f.Value)); err == nil {
			if expires, err := bytesconv.ParseCookieDate(mem.Bytes(cookie.RawExpires)); err == nil {
				cookie.Expires = expires // net/http reads only two forms of date
			}
			cookies = append(cookies, cookie)
		}
	}
	if len(cookies) > 0 {
		jar.SetCookies(v.url, cookies)
	}
}

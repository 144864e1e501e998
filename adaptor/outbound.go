package adaptor

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

// ConvertNetHTTPRequestToFastHTTPRequest adds r to req, which it does not reset, so that req is sent much as
// net/http would send r. The body is not read: r.Body becomes req's stream, and req closes it.
//
// The host, the framing and the trailers come from the fields of r, never from r.Header. A length of zero
// with a body counts as unknown, and trailers make the body chunked. Credentials in the URL become an
// Authorization field, unless there is one. Of the protocols, only HTTP/1.0 without chunks is kept.
func ConvertNetHTTPRequestToFastHTTPRequest(r *http.Request, req *brisk.Request) {
	h, u := &req.Header, cmp.Or(r.URL, new(url.URL))
	h.SetMethod(cmp.Or(r.Method, http.MethodGet))
	h.SetHost(cmp.Or(r.Host, u.Host))
	addRequestFields(h, r.Header)
	if len(h.ContentType()) == 0 {
		h.SetNoDefaultContentType(true)
	}
	if r.Close {
		h.SetConnectionClose()
	}

	target, user := withoutCredentials(targetOf(r, u))
	req.SetRequestURI(target)
	user = cmp.Or(u.User, user)
	if user != nil && len(r.Header[brisk.HeaderAuthorization]) == 0 {
		h.Set(brisk.HeaderAuthorization, msgstate.BasicCredentials(user))
	}
	// Parsing the URI would take the scheme and the host out of an absolute target.
	absolute := !strings.HasPrefix(target, "/") && strings.Contains(target, "://")
	if scheme := schemeOf(r, u); scheme != "http" && !absolute {
		req.URI().SetScheme(scheme)
	}

	if chunked := attachBody(r, req); !chunked && r.ProtoMajor == 1 && r.ProtoMinor == 0 {
		h.SetProtocol("HTTP/1.0")
	} else {
		h.SetProtocol("HTTP/1.1")
	}
}

// addRequestFields adds the fields in a fixed order, except those that route and frame the request.
func addRequestFields(h *brisk.RequestHeader, from http.Header) {
	for _, name := range slices.Sorted(maps.Keys(from)) {
		switch fields.KindOf(name) {
		case fields.Host, fields.ContentLength, fields.TransferEncoding, fields.Trailer:
		case fields.Connection:
			h.Set(name, strings.Join(from[name], ", "))
		default:
			for _, value := range from[name] {
				h.Add(name, value)
			}
		}
	}
}

func schemeOf(r *http.Request, u *url.URL) string {
	if r.TLS != nil {
		return cmp.Or(u.Scheme, "https")
	}
	return cmp.Or(u.Scheme, "http")
}

func targetOf(r *http.Request, u *url.URL) string {
	switch {
	case r.RequestURI != "":
		return r.RequestURI
	case r.Method == http.MethodConnect && u.Path == "":
		return cmp.Or(u.Opaque, r.Host, u.Host)
	}
	return u.RequestURI()
}

// withoutCredentials takes them out of a target, where they are not allowed (RFC 9112, 3.2.4).
func withoutCredentials(target string) (string, *url.Userinfo) {
	if strings.HasPrefix(target, "/") || !strings.Contains(target, "@") {
		return target, nil
	}
	if !strings.Contains(target, "/") {
		if u, err := url.Parse("//" + target); err == nil {
			return u.Host, u.User
		}
	} else if u, err := url.Parse(target); err == nil && u.User != nil {
		return u.RequestURI(), u.User
	}
	return target, nil
}

func attachBody(r *http.Request, req *brisk.Request) (chunked bool) {
	if r.Body == nil || r.Body == http.NoBody {
		return false
	}
	body, length := r.Body, int(r.ContentLength)
	if length <= 0 || len(r.Trailer) > 0 || slices.Contains(r.TransferEncoding, "chunked") {
		length = -1
		setTrailers(&req.Header, r.Trailer)
		body = &trailedBody{body, func() { setTrailers(&req.Header, r.Trailer) }}
	}
	req.SetBodyStream(body, length)
	return length < 0
}

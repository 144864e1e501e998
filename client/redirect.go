package client

import (
	"fmt"
	"strings"

	"github.com/brisk/brisk/internal/location"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/message"
)

// DefaultMaxRedirectsCount is how many redirects Get and Post follow.
const DefaultMaxRedirectsCount = 16

// A doer is a Client or a HostClient.
type doer interface {
	do(call call, req *message.Request, resp *message.Response) error
}

// follow makes a call and follows up to limit redirects. The request's own timeout starts anew at each.
func follow(d doer, call call, req *message.Request, resp *message.Response, limit int) error {
	if resp == nil {
		resp = message.AcquireResponse()
		defer message.ReleaseResponse(resp)
	}
	msgstate.Of(req).Body.LoadShort()
	defer func(keep bool) { msgstate.Of(req).KeepPath = keep }(msgstate.Of(req).KeepPath) // for the caller's next URL
	streamed := msgstate.Of(req).Body.Stream != nil
	for hops := 0; ; hops++ {
		if err := d.do(call, req, resp); err != nil || !message.StatusCodeIsRedirect(resp.StatusCode()) {
			return err
		}
		target := resp.Header.Peek(message.HeaderLocation)
		toGet := turnsToGet(req, resp.StatusCode())
		var err error
		switch {
		case hops >= limit:
			err = ErrTooManyRedirects
		case len(target) == 0:
			err = ErrMissingLocation
		case streamed && !toGet:
			err = ErrRedirectBodyStream
		default:
			err = relocate(req, target)
		}
		if err != nil {
			_ = resp.CloseBodyStream() // after an error nobody else would
			return err
		}
		if toGet {
			dropBody(req)
			streamed = false
		}
		call.start = now()
		if req.GetTimeOut() > 0 {
			call.deadline = call.start.add(req.GetTimeOut())
		}
	}
}

// turnsToGet reports whether a redirect asks for the new URL to be fetched, not for the request to be repeated there.
func turnsToGet(req *message.Request, status int) bool {
	return status == message.StatusSeeOther || status <= message.StatusFound && req.Header.IsPost()
}

func dropBody(req *message.Request) {
	if !req.Header.IsHead() {
		req.Header.SetMethod(message.MethodGet)
	}
	req.ResetBody()
	if state := msgstate.Of(req); state.PostArgs != nil {
		req.PostArgs().Reset()
	}
	for _, name := range [...]string{
		message.HeaderContentLength, message.HeaderTransferEncoding, message.HeaderTrailer, message.HeaderExpect,
		message.HeaderContentType, message.HeaderContentEncoding, message.HeaderContentLanguage, message.HeaderContentLocation,
	} {
		removeField(req, name)
	}
	head := msgstate.RequestHeadOf(&req.Header)
	head.Trailers.Reset()
	head.Length, head.Sized = 0, false
}

// removeField removes a field in whatever case it was set.
func removeField(req *message.Request, name string) {
	req.Header.Del(name)
	msgstate.RequestHeadOf(&req.Header).Fields.RemoveFunc(func(f *fields.Field) bool { return f.Is(name) })
}

// relocate points req at target, and takes away its credentials if that is another party's.
func relocate(req *message.Request, target []byte) error {
	from, to := req.URI(), message.AcquireURI()
	defer message.ReleaseURI(to)
	from.CopyTo(to)
	to.SetHash("")
	var err error
	if req.DisableRedirectPathNormalizing {
		err = to.UpdateBytesErr(target)
	} else {
		err = location.Resolve(to, target)
	}
	if err == nil && (message.HasNonHTTPSchemeWithoutAuthority(target) || !isHTTPURL(to)) {
		err = message.ErrorInvalidURI
	}
	if err != nil {
		return fmt.Errorf("brisk: cannot follow the redirect from %s to %.200q: %w", from.Host(), target, err)
	}

	if !isSameParty(from, to) {
		req.UseHostHeader = false
		for _, name := range [...]string{message.HeaderAuthorization, message.HeaderProxyAuthorization, message.HeaderCookie, "Cookie2", message.HeaderHost} {
			removeField(req, name)
		}
	}
	to.DisablePathNormalizing, msgstate.Of(req).KeepPath = true, true
	req.SetURI(to)
	return nil
}

func isHTTPURL(u *message.URI) bool {
	scheme := string(u.Scheme())
	return (scheme == "http" || scheme == "https") && len(u.Host()) > 0
}

// isSameParty reports whether two URLs have one origin, or the second is the first moved to https on the usual ports.
func isSameParty(from, to *message.URI) bool {
	fromTLS, toTLS := string(from.Scheme()) == "https", string(to.Scheme()) == "https"
	a, b := AddMissingPort(string(from.Host()), fromTLS), AddMissingPort(string(to.Host()), toTLS)
	if fromTLS == toTLS {
		return a == b
	}
	name, usual := strings.CutSuffix(a, ":80")
	return toTLS && usual && b == name+":443"
}

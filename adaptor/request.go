package adaptor

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/msgstate"
)

// ConvertRequest fills r with a copy of the request in ctx, which stays valid after the handler returns.
// It reads a streamed body into memory. With forServer it sets r.RequestURI, which a handler
// expects and a client refuses. It fails if the target is no URL, or the body cannot be read.
func ConvertRequest(ctx *brisk.RequestCtx, r *http.Request, forServer bool) error {
	if err := convertHead(ctx, r, forServer); err != nil {
		return err
	}
	return copyBody(ctx, r)
}

func convertHead(ctx *brisk.RequestCtx, r *http.Request, forServer bool) (err error) {
	h := &ctx.Request.Header
	target := string(h.RequestURI())
	r.Method, r.Proto = string(h.Method()), string(h.Protocol())
	if r.URL, err = parseTarget(r.Method, target); err != nil {
		return fmt.Errorf("brisk: the request's target is no URL: %w", err)
	}
	r.RequestURI = ""
	if forServer {
		r.RequestURI = target
	}
	r.ProtoMajor, r.ProtoMinor = versionOf(r.Proto)
	r.Host, r.RemoteAddr, r.TLS = string(ctx.Host()), ctx.RemoteAddr().String(), ctx.TLSConnectionState()
	if bytes.EqualFold(ctx.Host(), h.Host()) {
		r.Host = string(h.Host()) // in the peer's spelling
	}
	r.Close = h.ConnectionClose()

	r.Header = copyFields(h.VisitAll)
	r.TransferEncoding = r.Header[brisk.HeaderTransferEncoding]
	r.Trailer = announcedTrailers(h)
	for _, name := range [...]string{brisk.HeaderHost, brisk.HeaderTransferEncoding, brisk.HeaderTrailer} {
		delete(r.Header, name) // each has a field of r
	}
	return nil
}

func parseTarget(method, target string) (*url.URL, error) {
	if method != http.MethodConnect || strings.Contains(target, "/") {
		return url.ParseRequestURI(target)
	}
	u, err := url.ParseRequestURI("http://" + target)
	if err == nil {
		u.Scheme = ""
	}
	return u, err
}

func versionOf(protocol string) (major, minor int) {
	if len(protocol) == len("HTTP/2") {
		protocol += ".0"
	}
	if major, minor, ok := http.ParseHTTPVersion(protocol); ok {
		return major, minor
	}
	return 1, 1
}

func copyBody(ctx *brisk.RequestCtx, r *http.Request) error {
	if err := msgstate.Of(&ctx.Request).Body.Load(); err != nil {
		return err
	}
	body := ctx.PostBody()
	r.ContentLength, r.Body = int64(len(body)), http.NoBody
	if len(body) > 0 {
		r.Body = io.NopCloser(bytes.NewReader(bytes.Clone(body)))
	}
	copyTrailers(&r.Trailer, &ctx.Request.Header)
	return nil
}

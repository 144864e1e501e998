package adaptor

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/stdhttp"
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
	r.Method = string(h.Method())
	if r.URL, err = stdhttp.ParseTarget(new(url.URL), r.Method, target); err != nil {
		return fmt.Errorf("brisk: the request's target is no URL: %w", err)
	}
	r.RequestURI = ""
	if forServer {
		r.RequestURI = target
	}
	r.Proto, r.ProtoMajor, r.ProtoMinor = stdhttp.VersionOf(h.Protocol())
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

// copyRoute gives r the pattern and the parameters of the route that brisk's router has matched, if any.
func copyRoute(ctx *brisk.RequestCtx, r *http.Request) {
	route := &msgstate.Of(&ctx.Request).Route
	if pattern := route.Pattern.Load(); pattern != nil {
		r.Pattern = pattern.Text
		for i, name := range pattern.Names {
			r.SetPathValue(name, string(route.Path[route.Values[i].Start:route.Values[i].End]))
		}
	}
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

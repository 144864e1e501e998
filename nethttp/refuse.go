package nethttp

import (
	"errors"
	"net/http"
	"strconv"

	"golang.org/x/net/http/httpguts"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// The faults that net/http names to the peer, in its words.
var (
	errMissingHost   = errors.New("missing required Host header")
	errMalformedHost = errors.New("malformed Host header")
)

// checkHost applies net/http's rules for HTTP/1, which differ from those of brisk's own server.
func checkHost(h *fields.RequestHeader) error {
	switch {
	case h.HTTP2:
	case h.Fields.Has(fields.Host):
		if !httpguts.ValidHostHeader(mem.String(h.Fields.First(fields.Host))) {
			return errMalformedHost
		}
	case !h.HTTP10 && string(h.Method) != http.MethodConnect && string(h.Protocol) != fields.ProtocolHTTP2:
		return errMissingHost
	}
	return nil
}

// refuse implements Hooks.HandleError. The status is set. A peer that stalls gets no answer.
func (s *service) refuse(x *exchange.Exchange, err error) {
	if x.Aborted = errs.IsTimeout(err) || !s.protocols.HTTP1() && !x.RequestHead().HTTP2; x.Aborted {
		return
	}
	resp, status := x.Response, x.Response.StatusCode()
	reason := http.StatusText(status)
	if status == http.StatusHTTPVersionNotSupported {
		reason += ": unsupported protocol version"
	} else if err == errMissingHost || err == errMalformedHost {
		reason += ": " + err.Error()
	}
	x.ResponseHead().Reason = mem.Bytes(reason)
	resp.Header.SetContentType(fields.DefaultResponseType)
	if status == http.StatusNotImplemented {
		resp.SetBodyString("Unsupported transfer encoding")
	} else {
		resp.SetBodyString(strconv.Itoa(status) + " " + reason)
	}
}

package msgstate

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

// ErrMissingHost means that neither the URL of a request nor its header names a host.
var ErrMissingHost = errors.New("brisk: missing required host header in request")

// An Address is a *message.URI.
type Address interface {
	Host() []byte
	RequestURI() []byte
	Username() []byte
	Password() []byte
}

// Prepare brings the head of a request up to date for sending, and returns the body that goes with it.
// Unless uri is nil it gives the target, Host and Authorization; with keepHost, a Host field stays.
func (s *State) Prepare(h *fields.RequestHeader, uri Address, keepHost bool) (*Body, error) {
	if uri != nil {
		if s.URIError != nil {
			return nil, s.URIError
		}
		if err := address(h, uri, keepHost); err != nil {
			return nil, err
		}
		if s.Target != nil {
			h.Target = s.Target
		}
	}
	body := &s.Body
	if body.Stream != nil {
		body.LoadShort()
	}
	if s.PostArgs != nil && body.Stream == nil && body.Size() == 0 {
		if s.encodedArgs == nil {
			s.encodedArgs = new(Body)
		}
		body = s.encodedArgs
		body.Raw = s.PostArgs.QueryString()
	}
	frame(h, body, s.OmitZeroLength || safeMethod(h.Method))
	return body, nil
}

func frame(h *fields.RequestHeader, body *Body, omitZero bool) {
	length, size := body.FramedLength(&h.Header), body.Size()
	if body.Stream == nil && size == 0 && omitZero {
		length = 0
		if h.Length == 0 {
			return
		}
	}
	if length == fields.Chunked && size > 0 && !h.NoContentType && !h.Fields.Has(fields.ContentType) {
		h.Put(fields.ContentType, fields.DefaultRequestType) // as it would be without trailers
	}
	if length >= 0 && h.Length >= 0 && h.Verbatim {
		h.Length, h.Sized = length, true // a field that the user set keeps its place
		return
	}
	h.SetLength(length)
}

// safeMethod reports whether a request without a body goes without a length (RFC 9110, 8.6).
func safeMethod(method []byte) bool {
	return len(method) == 0 || string(method) == "GET" || string(method) == "HEAD"
}

// FramedLength returns the length under which the body is sent: chunked if its size is unknown or trailers follow it.
func (b *Body) FramedLength(h *fields.Header) int {
	switch {
	case b.Stream != nil:
		return max(h.Length, fields.Chunked)
	case h.HasTrailers() && len(h.TrailerNames()) > 0:
		return fields.Chunked
	}
	return b.Size()
}

func address(h *fields.RequestHeader, uri Address, keepHost bool) error {
	switch host, declared := uri.Host(), h.Fields.First(fields.Host); {
	case len(declared) > 0 && (keepHost || len(host) == 0):
	case len(host) == 0:
		return ErrMissingHost
	case !http1.IsOneWord(host):
		return fmt.Errorf("brisk: invalid host %.64q", string(host))
	case string(host) != string(declared) || h.Fields.Repeats(fields.Host):
		h.Put(fields.Host, mem.String(host))
	}
	if !pathless(h) {
		h.Replace(&h.Target, mem.String(uri.RequestURI()))
	}
	if len(uri.Username()) > 0 {
		authorize(&h.Header, uri)
	}
	return nil
}

// pathless reports whether the target is in the authority or the asterisk form, which a URI cannot hold (RFC 9112, 3.2).
func pathless(h *fields.RequestHeader) bool {
	switch string(h.Method) {
	case "CONNECT":
		return len(h.Target) > 0 && bytes.IndexByte(h.Target, '/') < 0
	case "OPTIONS":
		return string(h.Target) == "*"
	}
	return false
}

// authorize adds the credentials of uri, unless the header has some (RFC 7617, 2).
func authorize(h *fields.Header, uri Address) {
	const name = "Authorization"
	if len(h.Get(&h.Fields, fields.Other, name)) > 0 {
		return
	}
	pair := append(append(append(mem.Get(0), uri.Username()...), ':'), uri.Password()...)
	value := base64.StdEncoding.AppendEncode(append(mem.Get(0), "Basic "...), pair)
	h.Set(&h.Fields, fields.Other, name, mem.String(value))
	mem.Put(pair)
	mem.Put(value)
}

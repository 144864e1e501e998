// Package stdhttp converts between brisk's messages and net/http's, for nethttp and adaptor.
// It imports serve, exchange and the packages below them.
package stdhttp

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// A Request is an http.Request with room for its parts, so that they take no allocations of their own.
type Request struct {
	http.Request
	url    url.URL
	values [4]string
}

// A text is the one copy of a head, of which all the request's strings are parts.
// It has room for all of them, and what it has given out is never written again.
type text []byte

func (t *text) keep(b []byte) string {
	start := len(*t)
	*t = append(*t, b...)
	return mem.String((*t)[start:])
}

func (t *text) keepName(f *fields.Field) string {
	if f.Kind != fields.Other {
		return f.Kind.String()
	}
	start := len(*t)
	*t = (*t)[:start+len(f.Name)]
	fields.CopyNormalized((*t)[start:], f.Name)
	return mem.String((*t)[start:])
}

// Fill gives a new request a copy of a head as it was received, as net/http's server would present it.
// It leaves the body, the peer and the context to the caller, and fails if the target is no URL.
func (r *Request) Fill(h *fields.RequestHeader) (err error) {
	size, all := len(h.Target), h.Fields.All
	for i := range all {
		if size += len(all[i].Value); all[i].Kind == fields.Other {
			size += len(all[i].Name)
		}
	}
	t := make(text, 0, size)
	r.Method, r.RequestURI = methodOf(h.Method), t.keep(h.Target)
	if r.URL, err = ParseTarget(&r.url, r.Method, r.RequestURI); err != nil {
		return err
	}
	r.Proto, r.ProtoMajor, r.ProtoMinor = VersionOf(h.Protocol)
	r.Close, r.ContentLength = h.Close, int64(h.Length)
	r.fillHeader(all, t)
	if r.URL.Host != "" {
		r.Host = r.URL.Host
	}

	multiplexed := r.ProtoMajor > 1
	chunked := !multiplexed && h.Length == fields.Chunked
	if chunked {
		r.TransferEncoding = []string{"chunked"}
	}
	if h.Fields.Has(fields.Trailer) && (chunked || multiplexed) {
		r.announceTrailers()
	}
	if multiplexed && h.ExpectsContinue() {
		delete(r.Header, "Expect")
	}
	return nil
}

func (r *Request) fillHeader(all []fields.Field, t text) {
	values := r.values[:0]
	if len(all) > len(r.values)+1 { // one is Host
		values = make([]string, 0, len(all))
	}
	header, pragma := make(http.Header, max(0, len(all)-1)), false
	var initials uint64 // a bit for each name's length and first letter: a new one needs no lookup
	for i := range all {
		f := &all[i]
		if f.Kind == fields.Host {
			r.Host = t.keep(f.Value)
			continue
		} else if f.Kind == fields.TransferEncoding {
			continue
		}
		name, value := t.keepName(f), t.keep(f.Value)
		bit := uint64(1) << ((uint(len(name))*5 + uint(name[0])) % 64)
		if initials&bit != 0 && header[name] != nil {
			header[name] = append(header[name], value)
			continue
		}
		values = append(values, value)
		header[name] = values[len(values)-1 : len(values) : len(values)]
		initials, pragma = initials|bit, pragma || name == "Pragma"
	}
	if pragma && r.ProtoMajor == 1 && header["Pragma"][0] == "no-cache" && header["Cache-Control"] == nil { // RFC 7234, 5.4
		header["Cache-Control"] = []string{"no-cache"}
	}
	r.Header = header
}

// announceTrailers moves the names in the Trailer field to r.Trailer.
func (r *Request) announceTrailers() {
	for name := range Elements(r.Header["Trailer"]) {
		if kind := fields.KindOf(name); kind == fields.Trailer || kind == fields.ContentLength || kind == fields.TransferEncoding {
			continue
		}
		if r.Trailer == nil {
			r.Trailer = http.Header{}
		}
		r.Trailer[http.CanonicalHeaderKey(name)] = nil
	}
	delete(r.Header, "Trailer")
}

func methodOf(method []byte) string {
	for _, usual := range [...]string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete, http.MethodHead} {
		if string(method) == usual {
			return usual
		}
	}
	return string(method)
}

// VersionOf returns a protocol's name and numbers. What is empty or has no numbers counts as HTTP/1.1.
func VersionOf(protocol []byte) (name string, major, minor int) {
	switch string(protocol) {
	case "", "HTTP/1.1":
		return "HTTP/1.1", 1, 1
	case fields.ProtocolHTTP2:
		return fields.ProtocolHTTP2, 2, 0
	case fields.ProtocolHTTP3:
		return fields.ProtocolHTTP3, 3, 0
	}
	name = string(protocol)
	version := name
	if len(name) == len("HTTP/2") {
		version += ".0"
	}
	if major, minor, ok := http.ParseHTTPVersion(version); ok {
		return name, major, minor
	}
	return name, 1, 1
}

// unescapedPath holds the bytes that package url neither decodes nor encodes in a path.
var unescapedPath = bytesconv.SetOf(bytesconv.Alphanumeric + "-._~/$&+,:;=@")

// ParseTarget returns the URL of a request's target: room, which must be empty, or a new one.
func ParseTarget(room *url.URL, method, target string) (*url.URL, error) {
	if end := unescapedPath.Skip(mem.Bytes(target), 0); end > 0 && target[0] == '/' { // BenchmarkServeMux pays for this case
		if end == len(target) {
			room.Path = target
			return room, nil
		}
		if query := target[end+1:]; target[end] == '?' && query != "" && !hasControl(query) {
			room.Path, room.RawQuery = target[:end], query
			return room, nil
		}
	}
	if method != http.MethodConnect || strings.Contains(target, "/") {
		return url.ParseRequestURI(target)
	}
	u, err := url.ParseRequestURI("http://" + target)
	if err == nil {
		u.Scheme = ""
	}
	return u, err
}

func hasControl(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] == 0x7f {
			return true
		}
	}
	return false
}

package proxy

import (
	"strconv"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

// hopFields tells the fields that concern one connection only (RFC 9110, 7.6.1).
// It holds the unusual names that Connection lists, in lower case, and so is mostly nil.
type hopFields map[string]bool

func hopFieldsOf(h *fields.Header) (listed hopFields) {
	if !h.Fields.Has(fields.Connection) {
		return nil
	}
	for i := range h.Fields.All {
		if f := &h.Fields.All[i]; f.Kind == fields.Connection {
			for name := range strings.SplitSeq(mem.String(f.Value), ",") {
				name = fields.TrimSpace(name)
				if !isAlwaysHop(name) && !fields.EqualFold(name, "close") {
					if listed == nil {
						listed = hopFields{}
					}
					listed[strings.ToLower(name)] = true
				}
			}
		}
	}
	return listed
}

// has reports whether f is hop-by-hop. A peer's Connection cannot name a field that the program set.
func (listed hopFields) has(f *fields.Field) bool {
	name := mem.String(f.Name)
	return f.Kind == fields.Connection || f.Kind == fields.TransferEncoding || f.Kind == fields.Other && isAlwaysHop(name) ||
		listed != nil && !f.Local && listed[strings.ToLower(name)]
}

var alwaysHop = [...]string{"TE", "Upgrade", "Keep-Alive", "HTTP2-Settings", "Proxy-Connection", "Proxy-Authenticate", "Proxy-Authorization"}

func isAlwaysHop(name string) bool {
	for _, hop := range &alwaysHop {
		if len(name) == len(hop) && fields.EqualFold(name, hop) {
			return true
		}
	}
	return false
}

// dropHopFields leaves of a backend's response what holds for any connection.
func dropHopFields(h *fields.ResponseHeader) {
	h.Fields.RemoveFunc(hopFieldsOf(&h.Header).has)
	h.Protocol, h.HTTP10, h.HTTP2, h.Close = nil, false, false, false
}

// isLastHop reports whether Max-Forwards, which counts for OPTIONS and TRACE, forbids passing a request on (RFC 9110, 7.6.2).
func isLastHop(header *brisk.RequestHeader) bool {
	value := findField(&msgstate.RequestHeadOf(header).Header, brisk.HeaderMaxForwards)
	hops, err := strconv.ParseUint(mem.String(value), 10, 31)
	return err == nil && hops == 0
}

// oneHopLess returns the Max-Forwards to send on. A value that is no number stays as it is.
func oneHopLess(value []byte) []byte {
	hops, _ := strconv.ParseUint(mem.String(value), 10, 31) // zero for no number, and the largest for one too large
	if hops == 0 {
		return value
	}
	return strconv.AppendUint(nil, hops-1, 10)
}

// addVia adds the proxy, and the protocol in which it got the message, to the Via fields of out (RFC 9110, 7.6.3).
func (c *Config) addVia(out, received *fields.Header) {
	if c.Via == "" {
		return
	}
	version := "1.1 "
	if string(received.Protocol) == fields.ProtocolHTTP3 {
		version = "3.0 "
	} else if received.HTTP2 {
		version = "2.0 "
	} else if received.HTTP10 {
		version = "1.0 "
	}
	out.Add(&out.Fields, fields.Other, brisk.HeaderVia, version+c.Via)
}

// findField returns the first value of a field, or nil. It ignores case, whatever the header's own setting.
func findField(h *fields.Header, name string) []byte {
	for i := range h.Fields.All {
		if f := &h.Fields.All[i]; f.Is(name) {
			return f.Value
		}
	}
	return nil
}

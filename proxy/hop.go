package proxy

import (
	"strings"

	"github.com/brisk/brisk/internal/mem"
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

// has spares a field that the program set, which no peer's Connection can speak for.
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

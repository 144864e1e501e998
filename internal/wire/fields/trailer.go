package fields

import (
	"iter"
	"slices"
	"strings"

	"github.com/brisk/brisk/internal/mem"
)

// MaxTrailerNames is the most names that a message announces. It bounds the work of matching them with their values.
const MaxTrailerNames = 128

var (
	headOnlyNames = []string{
		"Authorization", "Connection", "Content-Encoding", "Content-Length", "Content-Range", "Content-Type",
		"Cookie", "Expect", "Host", "Keep-Alive", "Location", "Max-Forwards", "Proxy-Authenticate",
		"Proxy-Authorization", "Proxy-Connection", "Range", "Set-Cookie", "TE", "Trailer", "Transfer-Encoding",
		"WWW-Authenticate",
	}
	headOnlyPrefixes = []string{"X-Forwarded", "X-Real-IP"}
)

// MayTrail reports whether a field may come after the body. Those that frame, route, authenticate
// or describe a message would come too late to count (RFC 9110, 6.5.1).
func MayTrail(name string) bool {
	is := func(other string) bool { return EqualFold(name, other) }
	startsWith := func(prefix string) bool { return HasPrefixFold(name, prefix) }
	return IsToken(name) && !slices.ContainsFunc(headOnlyNames, is) && !slices.ContainsFunc(headOnlyPrefixes, startsWith)
}

// HasTrailers reports whether TrailerNames may return anything.
func (h *Header) HasTrailers() bool {
	return h.Fields.Has(Trailer) || len(h.Trailers.All) > 0 || h.rare != nil && len(h.rare.announced.All) > 0
}

// TrailerNames returns, as fields with no value, the names that were announced and those of the trailers received.
func (h *Header) TrailerNames() []Field {
	if !h.HasTrailers() {
		return nil
	}
	for i := h.Fields.find(0, Trailer, "", false); i >= 0; i = h.Fields.find(i+1, Trailer, "", false) {
		for name := range strings.SplitSeq(mem.String(h.Fields.All[i].Value), ",") {
			h.announce(TrimSpace(name))
		}
	}
	h.Fields.Remove(Trailer)
	for i := range h.Trailers.All {
		if f := &h.Trailers.All[i]; !f.Spelled {
			h.announce(mem.String(h.Name(f)))
		}
	}
	return h.needRare().announced.All
}

// announce returns the entry for name, or nil if it cannot have one.
func (h *Header) announce(name string) *Field {
	list := &h.needRare().announced
	i := list.find(0, Other, name, h.KeepNameCase)
	if i < 0 {
		i = len(list.All)
		if i == MaxTrailerNames || !MayTrail(name) {
			return nil
		}
		own := mem.Copy(&h.Arena, name)
		h.spell(own, name)
		list.Append(Other, own, nil)
	}
	return &list.All[i]
}

// Announce adds a comma-separated list of names to the Trailer field, and moves the fields that
// have those names after the body. It skips the names that it cannot add, and reports whether there were none.
func (h *Header) Announce(names string) (all bool) {
	h.TrailerNames()
	all = true
	for names != "" {
		var name string
		name, names, _ = strings.Cut(names, ",")
		name = TrimSpace(name)
		entry := h.announce(name)
		if entry == nil {
			all = false
			continue
		}
		entry.Local = true
		if KindOf(name) == Other {
			h.move(&h.Trailers, &h.Fields, name)
		}
	}
	return all
}

// Withdraw removes from the Trailer field the names that are not in the comma-separated list keep.
// Their trailers go too: those that the program set become fields of the head again.
func (h *Header) Withdraw(keep string) {
	if len(h.TrailerNames()) == 0 {
		return
	}
	unwanted := func(f *Field) bool { return !HasToken(keep, mem.String(f.Name)) }
	h.rare.announced.RemoveFunc(unwanted)
	h.Trailers.RemoveFunc(func(f *Field) bool {
		if f.Local && unwanted(f) {
			h.Fields.appendLocal(KindOf(mem.String(f.Name)), f.Name, f.Value)
		}
		return unwanted(f)
	})
}

func (h *Header) move(to, from *List, name string) {
	for i := h.Find(from, 0, Other, name); i >= 0; i = h.Find(from, i+1, Other, name) {
		to.appendLocal(Other, h.Name(&from.All[i]), from.All[i].Value)
	}
	h.Del(from, Other, name)
}

// Announced returns the entry of TrailerNames for name, or nil.
func (h *Header) Announced(name string) *Field {
	if names := h.TrailerNames(); len(names) > 0 {
		if i := h.Find(&h.rare.announced, 0, Other, name); i >= 0 {
			return &names[i]
		}
	}
	return nil
}

// TrailerValues yields the values of the trailers with the given name.
func (h *Header) TrailerValues(name string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		list := &h.Trailers
		for i := h.Find(list, 0, Other, name); i >= 0 && yield(list.All[i].Value); {
			i = h.Find(list, i+1, Other, name)
		}
	}
}

// AppendTrailerNames appends the value of the Trailer field.
func (h *Header) AppendTrailerNames(dst []byte) []byte {
	for i, f := range h.TrailerNames() {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = append(dst, f.Name...)
	}
	return dst
}

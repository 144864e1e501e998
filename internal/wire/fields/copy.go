package fields

import "github.com/brisk/brisk/internal/mem"

// CopyTo makes dst a copy of h, with its settings, that shares no memory with it.
func (h *RequestHeader) CopyTo(dst *RequestHeader) {
	if dst != h {
		h.copyTo(&dst.Header)
		dst.Method, dst.Target, dst.Verbatim = dst.own(h.Method), dst.own(h.Target), h.Verbatim
	}
}

// CopyTo makes dst a copy of h, with its settings, that shares no memory with it but DefaultServer.
func (h *ResponseHeader) CopyTo(dst *ResponseHeader) {
	if dst != h {
		h.copyTo(&dst.Header)
		dst.Status, dst.Reason, dst.NoServer = h.Status, dst.own(h.Reason), h.NoServer
		dst.DefaultServer, dst.NoDate = h.DefaultServer, h.NoDate
	}
}

func (h *Header) copyTo(dst *Header) {
	dst.Clear()
	dst.Protocol, dst.Raw = dst.own(h.Protocol), dst.own(h.Raw)
	dst.Length, dst.HTTP10, dst.HTTP2, dst.Close = h.Length, h.HTTP10, h.HTTP2, h.Close
	dst.Sized, dst.Unframed, dst.renamed = h.Sized, h.Unframed, h.renamed
	dst.KeepNameCase, dst.NoContentType = h.KeepNameCase, h.NoContentType
	dst.copyList(&dst.Fields, &h.Fields)
	dst.copyList(&dst.Trailers, &h.Trailers)
	if from := h.rare; from != nil && len(from.cookies)+len(from.announced.All) > 0 {
		to := dst.needRare()
		for _, pair := range from.cookies {
			pair.Name, pair.Value, pair.Text = mem.Copy(&dst.Arena, pair.Name), mem.Copy(&dst.Arena, pair.Value), dst.own(pair.Text)
			to.cookies = append(to.cookies, pair)
		}
		dst.copyList(&to.announced, &from.announced)
	}
}

func (h *Header) copyList(to, from *List) {
	to.All, to.kinds, to.repeated = append(to.All, from.All...), from.kinds, from.repeated
	for i := range to.All {
		f := &to.All[i]
		f.Name, f.Value = mem.Copy(&h.Arena, f.Name), mem.Copy(&h.Arena, f.Value)
	}
}

func (h *Header) own(b []byte) []byte {
	if len(b) == 0 {
		return nil
	}
	return mem.Copy(&h.Arena, b)
}

// CopyTrailers adds copies of the trailers of from to those of h, as if h had received them.
func (h *Header) CopyTrailers(from *Header) {
	for i := range from.Trailers.All {
		f := &from.Trailers.All[i]
		h.Trailers.Append(Other, mem.Copy(&h.Arena, f.Name), mem.Copy(&h.Arena, f.Value))
	}
}

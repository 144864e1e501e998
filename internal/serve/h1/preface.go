package h1

import (
	"bytes"

	"github.com/brisk/brisk/internal/wire/fields"
)

// passPreface returns err, the fault of a head, unless that head is the start of HTTP/2's preface and the handler
// is to see it. Handlers written for net/http hijack such a request, to speak HTTP/2 themselves.
func (w *workspace) passPreface(h *fields.RequestHeader, err error) error {
	const head = "PRI * HTTP/2.0\r\n\r\n"
	if cfg := w.conn.Config; !cfg.PassPreface || cfg.H2C || !bytes.HasPrefix(w.buffered(), []byte(head)) {
		return err
	}
	w.consumed += len(head)
	h.Clear()
	h.Method, h.Target, h.Protocol, h.Close = h.Clean("PRI"), h.Clean("*"), h.Clean(fields.ProtocolHTTP2), true
	return nil
}

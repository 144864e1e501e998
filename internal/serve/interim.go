package serve

import (
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/message"
)

// SendHints writes a 103 response with the Link fields of resp, if it has any.
func (x *Exchange) SendHints(req *message.Request, resp *message.Response) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.onStream() {
		return x.stream.sendHints(x)
	} else if x.conn != nil {
		return x.conn.sendHints(x)
	}
	hints := appendHints(nil, resp)
	switch {
	case x.cause != nil || len(hints) == 0 || !req.Header.IsHTTP11():
		return x.cause
	case x.nc == nil:
		return ErrNilConnection
	}
	_, err := x.nc.Write(hints)
	return err
}

// SendInterim sends h as a 1xx response, if the peer can take one.
func (x *Exchange) SendInterim(h *fields.ResponseHeader) error {
	x.mu.Lock()
	c := x.conn
	if c == nil {
		x.mu.Unlock()
		return x.SendHints(x.Request, x.Response)
	}
	defer x.mu.Unlock()
	if x.stream != nil {
		return x.stream.sendInterim(h.Status, h.Fields.All, "")
	}
	w := c.work
	if w.request.http10 || w.request.responded {
		return nil
	}
	w.out, c.writeTimed = http1.AppendResponseHead(w.out, h, nil), false
	return c.flush()
}

// sendHints writes a 103 response with the Link fields of the current response.
func (c *conn) sendHints(x *Exchange) error {
	w := c.work
	if w.request.http10 || w.request.responded {
		return nil
	}
	w.out, c.writeTimed = appendHints(w.out, x.Response), false
	return c.flush()
}

func isLink(f fields.Field) bool { return f.Is(message.HeaderLink) }

func appendHints(dst []byte, resp *message.Response) []byte {
	start := len(dst)
	for _, f := range msgstate.ResponseHeadOf(&resp.Header).Fields.All {
		if isLink(f) {
			if len(dst) == start {
				dst = append(dst, http1.StatusLine(message.StatusEarlyHints)...)
			}
			dst = http1.AppendField(dst, &f)
		}
	}
	if len(dst) > start {
		dst = append(dst, "\r\n"...)
	}
	return dst
}

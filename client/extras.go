package client

import (
	"github.com/brisk/brisk/internal/msg"
	"github.com/brisk/brisk/message"
)

// withExtras makes a call with the cookie jar and decompression. What they add to the request they take away again.
func (h *HostClient) withExtras(call *call, req *message.Request, resp *message.Response) error {
	decode := h.Decompress && req.Header.Peek(message.HeaderAcceptEncoding) == nil && req.Header.Peek(message.HeaderRange) == nil
	if decode {
		req.Header.Set(message.HeaderAcceptEncoding, acceptedCodings)
		defer req.Header.Del(message.HeaderAcceptEncoding)
	}
	var visit jarVisit
	if h.Jar != nil {
		visit.begin(h.Jar, req)
		defer visit.restore(req)
	}

	if err := h.retry(call, req, resp); err != nil {
		return err
	}
	if h.Jar != nil {
		visit.store(h.Jar, resp)
	}
	if decode && !req.Header.IsHead() && !resp.SkipBody && !msg.ResponseHeadOf(&resp.Header).Bodiless() {
		return h.decompress(resp)
	}
	return nil
}

package static

import (
	"github.com/brisk/brisk/message"
)

// ServeNotFound replaces resp with Config.NotFoundPage and status 404, and reports whether there is such a page.
// The page is not the resource that was asked for, so it has no validators and ignores conditions and ranges.
func (h *Handler) ServeNotFound(req *message.Request, resp *message.Response) bool {
	if h.config.NotFoundPage == "" || h.cache != nil && h.cache.now() < h.noPageUntil.Load() {
		return false
	}
	asked := readConditions(req, &h.config)
	f, err := h.negotiate(query{key: key{path: h.config.NotFoundPage}}, asked.acceptEncoding)
	if err != nil {
		if h.cache != nil {
			h.noPageUntil.Store(h.cache.now() + int64(h.cache.recheck))
		}
		return false
	}
	defer f.release()
	if f.isIndex {
		return false
	}
	startAnew(resp)
	if setBody(resp, f, 0, f.size, asked.head) != nil {
		return false
	}
	resp.SetStatusCode(message.StatusNotFound)
	describeContent(&resp.Header, f)
	identify(&resp.Header, f, "")
	return true
}

package proxy

import (
	"fmt"
	"slices"
	"time"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// messageStreams start the media types whose bodies are a series of messages, with any time between two.
var messageStreams = []string{"text/event-stream", "application/grpc", "application/connect+", "application/x-ndjson", "multipart/x-mixed-replace"}

// stallLimitFor returns how long the body that follows h may pause. It is not positive if there is no limit.
func (c *Config) stallLimitFor(h *fields.ResponseHeader) time.Duration {
	mediaType := mem.String(h.Fields.First(fields.ContentType))
	if slices.ContainsFunc(messageStreams, func(start string) bool { return fields.HasPrefixFold(mediaType, start) }) {
		return 0
	}
	return c.StallTimeout
}

// checkStall aborts a response whose backend has been silent for too long, or sets the timer to look again. It needs f.mu.
//
// Time that the peer takes does not count: forBody runs only while the proxy reads from the backend,
// and forAnswer stands still while it waits for more of an upload.
func (f *flight) checkStall() {
	if silence := min(f.forBody.read(), f.forAnswer.read()); silence < f.stallLimit {
		f.setTimer(f.stallLimit - silence)
	} else {
		// It is not a timeout error, which the Server would take for the peer's and not log.
		f.abort(f.backend.wrap(fmt.Errorf("the response stalled for %v", f.stallLimit)))
	}
}

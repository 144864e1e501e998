package static

import (
	"time"

	"github.com/brisk/brisk/message"
)

// Evaluate applies the preconditions and the range of req to a representation that is no file, by the rules for files.
// It returns 200, 206, 304, 412 or 416, and for the first two which bytes to send. Either validator may be missing.
func Evaluate(req *message.Request, etag string, modTime time.Time, size int) (status, offset, length int) {
	asked, v := readConditions(req, &Config{Ranges: true}), validators{etag: etag, modTime: modTime}
	if status = asked.verdict(v); status != message.StatusOK || asked.byteRange == nil || size <= 0 || !asked.rangeHolds(v) {
		return status, 0, size
	}
	first, last, err := message.ParseByteRange(asked.byteRange, size)
	if err != nil {
		return message.StatusRequestedRangeNotSatisfiable, 0, 0
	}
	return message.StatusPartialContent, first, last - first + 1
}

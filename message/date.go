package message

import (
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/bytesconv"
)

// AppendHTTPDate appends date in the form "Sun, 06 Nov 1994 08:49:37 GMT".
func AppendHTTPDate(dst []byte, date time.Time) []byte { return bytesconv.AppendHTTPDate(dst, date) }

// ParseHTTPDate reads what AppendHTTPDate writes, and the two older forms of RFC 9110, 5.6.7.
func ParseHTTPDate(date []byte) (time.Time, error) { return bytesconv.ParseHTTPDate(date) }

// CoarseTimeNow returns the time without its fraction of a second.
//
// Deprecated: Use time.Now, which is no slower.
func CoarseTimeNow() time.Time { return time.Now().Truncate(time.Second) }

type formattedSecond struct {
	unix int64
	text []byte
}

var latestSecond atomic.Pointer[formattedSecond]

// presentDate returns the value of a Date field, which it formats at most once a second.
func presentDate() []byte {
	now, latest := time.Now(), latestSecond.Load()
	if latest == nil || latest.unix != now.Unix() {
		latest = &formattedSecond{now.Unix(), AppendHTTPDate(nil, now)}
		latestSecond.Store(latest)
	}
	return latest.text
}

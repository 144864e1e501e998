package middleware

import (
	"cmp"
	"log/slog"
	"sync/atomic"
	"time"
)

// A faultLog reports errors at most once a second, since a store that is down fails every request.
type faultLog struct {
	logger     *slog.Logger // nil means slog's default
	second     atomic.Int64 // of the last report
	suppressed atomic.Int64
}

func (l *faultLog) report(message string, err error) {
	if now := time.Now().Unix(); l.second.Swap(now) == now {
		l.suppressed.Add(1)
		return
	}
	cmp.Or(l.logger, slog.Default()).Error(message, "error", err, "suppressed", l.suppressed.Swap(0))
}

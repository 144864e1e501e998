package serve

import (
	"log/slog"
	"net"
)

// SetRemote sets Remote, which a Watch may be reading if the handler has been abandoned.
func (x *Exchange) SetRemote(addr net.Addr) {
	x.mu.Lock()
	x.Remote = addr
	x.mu.Unlock()
}

// SetRequestID names the request with a copy of id.
func (x *Exchange) SetRequestID(id []byte) {
	x.mu.Lock()
	x.requestID = append(x.requestID[:0], id...)
	x.mu.Unlock()
}

// RequestID returns what SetRequestID was given for this request.
func (x *Exchange) RequestID() string {
	x.mu.Lock()
	defer x.mu.Unlock()
	return string(x.requestID)
}

// Draining reports whether the request's server has begun to shut down.
func (x *Exchange) Draining() bool {
	epoch := x.epoch.Load()
	return epoch != nil && epoch.draining.Load()
}

// LogError writes to the log of the request's server, or to slog's if it has none. It adds nothing of the request.
func (x *Exchange) LogError(message string) {
	x.mu.Lock()
	log := func(_ slog.Level, message string, args ...any) { slog.Error(message, args...) }
	if x.conn != nil {
		log = x.conn.config.App.Log
	}
	x.mu.Unlock()
	log(slog.LevelError, message, "connection", x.connID, "request", x.number)
}

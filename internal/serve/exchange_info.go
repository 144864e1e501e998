package serve

import (
	"net"
	"time"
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

// ConnID returns the connection's number in the process.
func (x *Exchange) ConnID() uint64 { return x.connID }

// ConnTime returns when the connection was admitted.
func (x *Exchange) ConnTime() time.Time { return x.connTime }

// Number returns the request's number on its connection.
func (x *Exchange) Number() uint64 { return x.number }

// Time returns when the handler was called or, if that was not noted, when Time was first called.
func (x *Exchange) Time() time.Time {
	if x.started.tick == nil {
		if x.epoch.Load() == nil {
			return x.connTime // no Server has called a handler
		}
		x.started = momentAt(time.Now())
	}
	return x.started.time()
}

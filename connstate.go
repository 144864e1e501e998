package brisk

import "strconv"

// ConnState is the state of a connection, as Server.ConnState reports it.
type ConnState int

// A connection starts new, alternates between active and idle, and ends hijacked or closed.
const (
	StateNew      ConnState = iota // accepted, and no request has begun
	StateActive                    // from a request's first byte to the end of its response
	StateIdle                      // between requests
	StateHijacked                  // given to a HijackHandler; no state follows
	StateClosed                    // closed; no state follows
)

// String returns the state's name in lower case.
func (c ConnState) String() string {
	if c < StateNew || c > StateClosed {
		return "ConnState(" + strconv.Itoa(int(c)) + ")"
	}
	return [...]string{"new", "active", "idle", "hijacked", "closed"}[c]
}

package http2

// Frames that carry no message cost a peer little and could keep us busy for ever (10.5). So they are
// paid for from an allowance, which time and useful work fill again. A peer that overdraws it is dropped.
const (
	fullAllowance   = 10_000
	secondEarns     = 1000
	headEarns       = 1
	dataEarns       = 3 // a peer may answer any DATA frame with two window updates and a ping
	bytesPerCredit  = 1 << 10
	lightFrame      = 1  // PING, PRIORITY, WINDOW_UPDATE, GOAWAY, CONTINUATION, unknown, or late for its stream
	heavyFrame      = 10 // SETTINGS, an empty frame, an interim response, or a stream that is reset or refused
	maxEarnedAtOnce = fullAllowance / secondEarns
)

var errFlood = &ConnError{EnhanceYourCalm, "too many frames that carry no message"}

func (c *Conn) spend(cost int) { c.allowance -= cost }

func (c *Conn) earn(credit int) { c.allowance = min(c.allowance+credit, fullAllowance) }

// SetTime tells the time in seconds on any clock, which a driver does before each batch of input.
func (c *Conn) SetTime(seconds int64) {
	if seconds != c.second {
		c.earn(secondEarns * int(min(max(seconds-c.second, 0), maxEarnedAtOnce)))
		c.second = seconds
	}
}

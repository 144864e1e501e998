package http2

// Frames that carry no message cost a peer little and could keep us busy for ever (10.5). So each is charged
// to an allowance, which time and real messages refill. A peer that exceeds it gets GOAWAY, and its open streams
// finish. If it exceeds drainAllowance as well, the connection ends at once.
const (
	fullAllowance  = 10_000
	drainAllowance = 100_000

	creditPerSecond = 1000
	creditPerHeader = 4 // a peer that crosses our reset may send a header, data, trailers and a reset of its own
	creditPerData   = 3 // a peer may answer any DATA frame with two window updates and a ping
	bytesPerCredit  = 1 << 10

	lightCost = 1  // what healthy peers send too: PING, WINDOW_UPDATE, a reset, an empty, late or unknown frame
	heavyCost = 10 // SETTINGS, or a stream that is malformed, over the limit, or reset as soon as it is opened

	// largeFrame is the size from which a frame costs its sender enough, and is not charged.
	largeFrame = 1 << 10
)

var errFlood = &ConnError{EnhanceYourCalm, "too many frames that carry no message"}

func (c *Conn) charge(cost int) { c.allowance -= cost }

func (c *Conn) credit(n int) {
	if c.allowance < fullAllowance {
		c.allowance = min(c.allowance+n, fullAllowance)
	}
}

// onFlood is called when the allowance is used up. It returns an error if the connection has to end at once.
func (c *Conn) onFlood() error {
	if c.flooded {
		return c.Abort(errFlood)
	}
	c.flooded, c.allowance = true, drainAllowance
	c.GoAway(errFlood.Code, errFlood.Reason)
	return nil
}

// Flooded reports whether the peer has been sent GOAWAY for exceeding its allowance.
// The driver should close the connection when the open streams have ended.
func (c *Conn) Flooded() bool { return c.flooded }

// SetTime tells the time in seconds on any clock. A driver calls it before each batch of input.
func (c *Conn) SetTime(seconds int64) {
	c.credit(creditPerSecond * int(min(max(seconds-c.second, 0), fullAllowance/creditPerSecond)))
	c.second, c.batchStart = seconds, c.lastID
}

package exchange

import (
	"context"
	"crypto/tls"
	"sync"
)

// A Scope is what the net/http requests of one connection share. It is safe for concurrent use.
type Scope struct {
	// Context is the parent of their contexts.
	Context context.Context

	once   sync.Once
	remote string
	tls    *tls.ConnectionState
}

// Peer returns the address and the TLS state of c, as they were at the first call.
// That is left to a request, because both may wait for input.
func (s *Scope) Peer(c *Conn) (remote string, state *tls.ConnectionState) {
	s.once.Do(func() {
		s.remote = AddressText(c.Net.RemoteAddr())
		if secure, ok := c.Net.(interface{ ConnectionState() tls.ConnectionState }); ok {
			s.tls = new(secure.ConnectionState())
		}
	})
	return s.remote, s.tls
}

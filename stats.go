package brisk

// Stats is a snapshot of what a Server is doing and has done.
type Stats struct {
	// The open connections, by state.
	NewConns, ActiveConns, IdleConns int64
	// The same connections, by the path that serves them.
	EngineConns, PortableConns int64

	// The rest are totals over the Server's life.

	AcceptedConns int64 // refused ones included
	HijackedConns int64
	Requests      int64 // passed to the handler
	HandOffs      int64 // times that another goroutine took over from a busy one, on the engine or an HTTP/2 connection
	Panics        int64 // in handlers, hooks, stream writers and hijack handlers

	RejectedConcurrency int64 // connections over Concurrency
	RejectedPerIP       int64 // connections over MaxConnsPerIP
	RejectedHandshake   int64 // connections whose TLS handshake failed
	RejectedMalformed   int64 // requests that were malformed or cut short
	RejectedHeaderSize  int64 // requests over MaxHeaderBytes
	RejectedBodySize    int64 // requests over MaxRequestBodySize
	RejectedMethod      int64 // requests that GetOnly refused
	RejectedTimeout     int64 // requests that came too slowly
	RejectedExpectation int64 // requests that ExpectHandler or ContinueHandler refused
	RejectedStorage     int64 // uploads that could not be written to disk
}

// Stats returns the server's counts. It looks at each open connection, so call it per scrape, not per request.
func (s *Server) Stats() Stats { return Stats(s.core.Stats()) }

// GetOpenConnectionsCount returns the number of connections being served. Hijacked ones don't count.
func (s *Server) GetOpenConnectionsCount() int32 { return int32(s.core.OpenConns()) }

// GetCurrentConcurrency returns the same number, which is what Concurrency bounds.
func (s *Server) GetCurrentConcurrency() uint32 { return uint32(s.core.OpenConns()) }

// GetRejectedConnectionsCount returns the number of connections refused because of Concurrency.
func (s *Server) GetRejectedConnectionsCount() uint32 { return uint32(s.core.RefusedConns()) }

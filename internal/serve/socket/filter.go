package socket

import "net"

// A Filter is a listener that screens and wraps the connections of another. Since its
// work is a function of the connection, a server can apply it to those of the engine.
type Filter struct {
	net.Listener
	// Wrap returns what is served in place of c, or nil to have c closed. It must not block.
	//
	// The result may differ from c in its addresses, and in a preamble that it takes off the input.
	// Its RemoteAddr must wait for that preamble. A Read that comes up short must leave nothing buffered.
	Wrap func(c net.Conn) net.Conn
}

// Accept returns the next connection that Wrap lets through.
func (f *Filter) Accept() (net.Conn, error) {
	for {
		c, err := f.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if wrapped := f.Wrap(c); wrapped != nil {
			return wrapped, nil
		}
		c.Close()
	}
}

package memconn

import (
	"net"
	"sync"
)

// An InmemoryListener is a net.Listener whose connections come from its own Dial method.
// They behave as those of [PipeConns]. All its methods are safe for concurrent use.
type InmemoryListener struct {
	dials chan net.Conn
	done  chan struct{}

	mu     sync.Mutex
	addr   net.Addr
	closed bool
}

// NewInmemoryListener returns an open listener.
func NewInmemoryListener() *InmemoryListener {
	return &InmemoryListener{dials: make(chan net.Conn), done: make(chan struct{})}
}

// Accept waits for a dial and returns the server's end.
func (ln *InmemoryListener) Accept() (net.Conn, error) {
	select {
	case c := <-ln.dials:
		return c, nil
	case <-ln.done:
		return nil, ErrInmemoryListenerClosed
	}
}

// Dial waits until Accept has taken the connection, and returns the client's end.
func (ln *InmemoryListener) Dial() (net.Conn, error) { return ln.DialWithLocalAddr(nil) }

// DialWithLocalAddr is Dial from the address local, which the server sees as the remote one.
func (ln *InmemoryListener) DialWithLocalAddr(local net.Addr) (net.Conn, error) {
	pc, server := NewPipeConns(), ln.Addr()
	pc.SetAddresses(local, server, server, local)
	select {
	case ln.dials <- pc.Conn2():
		return pc.Conn1(), nil
	case <-ln.done:
		return nil, ErrInmemoryListenerClosed
	}
}

// Close makes waiting and later calls of Accept, Dial and Close return [ErrInmemoryListenerClosed].
// Accepted connections stay open.
func (ln *InmemoryListener) Close() error {
	ln.mu.Lock()
	defer ln.mu.Unlock()
	if ln.closed {
		return ErrInmemoryListenerClosed
	}
	ln.closed = true
	close(ln.done)
	return nil
}

// Addr returns the address given to SetLocalAddr, or else one named "InmemoryListener".
func (ln *InmemoryListener) Addr() net.Addr {
	ln.mu.Lock()
	defer ln.mu.Unlock()
	if ln.addr == nil {
		return listenerAddr{}
	}
	return ln.addr
}

// SetLocalAddr sets the address of the listener, and of the server's end of later connections.
func (ln *InmemoryListener) SetLocalAddr(localAddr net.Addr) {
	ln.mu.Lock()
	defer ln.mu.Unlock()
	ln.addr = localAddr
}

type listenerAddr struct{}

func (listenerAddr) Network() string { return "inmemory" }
func (listenerAddr) String() string  { return "InmemoryListener" }

package brisk

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"sync"

	"github.com/brisk/brisk/internal/exchange"
)

var (
	// ErrConcurrencyLimit is what ServeConn returns for a connection over Server.Concurrency.
	ErrConcurrencyLimit = exchange.ErrConcurrencyLimit
	// ErrPerIPConnLimit is what ServeConn returns for a connection over Server.MaxConnsPerIP.
	ErrPerIPConnLimit = exchange.ErrPerIPConnLimit
	// ErrAlreadyServing is never returned: a Server may serve several listeners.
	//
	// Deprecated: There is nothing to check for.
	ErrAlreadyServing = errors.New("brisk: the server is serving already")
)

// ListenAndServe serves handler on a TCP address, with a Server's defaults.
func ListenAndServe(addr string, handler RequestHandler) error {
	return (&Server{Handler: handler}).ListenAndServe(addr)
}

// ListenAndServeUNIX serves handler on a Unix socket, with a Server's defaults.
func ListenAndServeUNIX(addr string, mode os.FileMode, handler RequestHandler) error {
	return (&Server{Handler: handler}).ListenAndServeUNIX(addr, mode)
}

// Serve serves handler on ln, with a Server's defaults.
func Serve(ln net.Listener, handler RequestHandler) error {
	return (&Server{Handler: handler}).Serve(ln)
}

var defaultServers = sync.Pool{New: func() any { return new(Server) }}

// ServeConn serves handler on c, with a Server's defaults.
func ServeConn(c net.Conn, handler RequestHandler) error {
	s := defaultServers.Get().(*Server)
	defer defaultServers.Put(s)
	s.Handler = handler
	return s.ServeConn(c)
}

// ListenAndServe serves on an IPv4 address such as "localhost:8080" or ":8080", or on an
// IPv6 one in brackets. "[::]:8080" is every address of both families.
func (s *Server) ListenAndServe(addr string) error { return listenAnd(addr, s.Serve) }

func listenAnd(addr string, serve func(net.Listener) error) error {
	network := "tcp4"
	if len(addr) > 0 && addr[0] == '[' {
		network = "tcp"
	}
	ln, err := net.Listen(network, addr)
	if err != nil {
		return err
	}
	defer ln.Close()
	return serve(ln)
}

// ListenAndServeUNIX serves on a Unix socket with the given permissions. It replaces whatever file is at addr.
func (s *Server) ListenAndServeUNIX(addr string, mode os.FileMode) error {
	abstract := len(addr) > 0 && addr[0] == '@' // has a name but no file
	if !abstract {
		if err := os.Remove(addr); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("brisk: cannot replace the socket file: %w", err)
		}
	}
	ln, err := net.Listen("unix", addr)
	if err != nil {
		return err
	}
	defer ln.Close()
	if !abstract {
		if err := os.Chmod(addr, mode); err != nil {
			return fmt.Errorf("brisk: cannot set the mode of the socket file: %w", err)
		}
	}
	return s.Serve(ln)
}

// Serve serves the connections of ln until it is closed, by Shutdown or by the caller, and then
// returns nil. It waits out errors that may pass, such as a lack of descriptors, and returns any other.
//
// On Linux the engine serves a *net.TCPListener or *net.UnixListener, also beneath the PROXY listener of package
// middleware, tls.NewListener, or both. Any other listener gets the portable path: a goroutine per connection.
// On the engine, the socket beneath TLS has SyscallConn but is not a *net.TCPConn. A program that needs that type
// can choose the portable path, by passing struct{ net.Listener }{ln}.
func (s *Server) Serve(ln net.Listener) error {
	var config exchange.Config
	s.configure(&config)
	return s.core.Serve(ln, &config)
}

// ServeConn serves the requests of c, and closes it unless a handler hijacks it.
// It returns nil if the connection ended between requests.
func (s *Server) ServeConn(c net.Conn) error {
	var config exchange.Config
	s.configure(&config)
	return s.core.ServeConn(c, &config)
}

package preforkipc

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// EndpointVariable holds, in a worker's environment, a secret and the address of the master's socket.
const EndpointVariable = "BRISK_PREFORK_LINK"

// Any local process can connect to an endpoint, so the connections that have not sent the secret are limited.
const (
	maxUnverified = 64
	secretWait    = time.Minute
	acceptRetry   = 50 * time.Millisecond
	socketPrefix  = "brisk-prefork-"
)

// An endpoint is a socket that accepts one connection: the first to send its secret.
type endpoint struct {
	listener *net.UnixListener
	secret   string
}

func newEndpoint() (*endpoint, error) {
	name := socketPrefix + rand.Text()[:16]
	path := "@" + name // needs no writable folder
	if runtime.GOOS != "linux" {
		path = filepath.Join(os.TempDir(), name)
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: path})
	if err != nil {
		return nil, fmt.Errorf("brisk: cannot open a socket for a worker: %w", err)
	}
	if runtime.GOOS != "linux" {
		_ = os.Chmod(path, 0o666) // matters only if the worker runs as another user
	}
	return &endpoint{listener, rand.Text()}, nil
}

func (e *endpoint) String() string { return e.secret + " " + e.listener.Addr().String() }

// await returns the worker's connection, or nil if cancel is closed first.
func (e *endpoint) await(cancel <-chan struct{}) *conn {
	defer e.listener.Close()
	verified, done := make(chan *conn), make(chan struct{})
	defer close(done)
	go e.accept(verified, done)
	select {
	case c := <-verified:
		return c
	case <-cancel:
		return nil
	}
}

func (e *endpoint) accept(verified chan<- *conn, done <-chan struct{}) {
	unverified := make(chan struct{}, maxUnverified)
	for {
		socket, err := e.listener.AcceptUnix()
		if err != nil {
			select {
			case <-done:
				return
			case <-time.After(acceptRetry): // out of descriptors
				continue
			}
		}
		unverified <- struct{}{}
		go func() {
			defer func() { <-unverified }()
			if c := newConn(socket); e.verify(c) {
				select {
				case verified <- c:
					return
				case <-done:
				}
			}
			socket.Close()
		}()
	}
}

func (e *endpoint) verify(c *conn) bool {
	c.socket.SetReadDeadline(time.Now().Add(secretWait))
	defer c.socket.SetReadDeadline(time.Time{})
	hello, err := c.receive()
	return err == nil && subtle.ConstantTimeCompare([]byte(hello.Secret), []byte(e.secret)) == 1
}

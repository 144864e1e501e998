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

// Variable is the name under which a worker finds its invitation in the environment.
const Variable = "BRISK_PREFORK_LINK"

// Any local process can connect to an invitation, so what a stranger can hold is limited.
const (
	maxCallers   = 64
	callerWait   = time.Minute
	acceptRetry  = 50 * time.Millisecond
	socketPrefix = "brisk-prefork-"
)

// An invitation is a socket that waits for the one process that knows its secret.
type invitation struct {
	listener *net.UnixListener
	secret   string
}

func invite() (*invitation, error) {
	name := socketPrefix + rand.Text()[:16]
	path := "@" + name // needs no writable folder
	if runtime.GOOS != "linux" {
		path = filepath.Join(os.TempDir(), name)
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: path})
	if err != nil {
		return nil, fmt.Errorf("brisk: cannot open a link for a worker: %w", err)
	}
	if runtime.GOOS != "linux" {
		_ = os.Chmod(path, 0o666) // matters only if the worker runs as another user
	}
	return &invitation{listener, rand.Text()}, nil
}

func (i *invitation) String() string { return i.secret + " " + i.listener.Addr().String() }

// await returns the worker's connection, or nil if cancel is closed first.
func (i *invitation) await(cancel <-chan struct{}) *conn {
	defer i.listener.Close()
	admitted, over := make(chan *conn), make(chan struct{})
	defer close(over)
	go i.accept(admitted, over)
	select {
	case c := <-admitted:
		return c
	case <-cancel:
		return nil
	}
}

func (i *invitation) accept(admitted chan<- *conn, over <-chan struct{}) {
	callers := make(chan struct{}, maxCallers)
	for {
		socket, err := i.listener.AcceptUnix()
		if err != nil {
			select {
			case <-over:
				return
			case <-time.After(acceptRetry): // out of descriptors
				continue
			}
		}
		callers <- struct{}{}
		go func() {
			defer func() { <-callers }()
			if c := newConn(socket); i.knowsSecret(c) {
				select {
				case admitted <- c:
					return
				case <-over:
				}
			}
			socket.Close()
		}()
	}
}

func (i *invitation) knowsSecret(c *conn) bool {
	c.socket.SetReadDeadline(time.Now().Add(callerWait))
	defer c.socket.SetReadDeadline(time.Time{})
	hello, err := c.receive()
	return err == nil && subtle.ConstantTimeCompare([]byte(hello.Secret), []byte(i.secret)) == 1
}

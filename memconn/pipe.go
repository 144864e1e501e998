package memconn

import (
	"net"
	"sync"
	"time"
)

// PipeConns is a pair of connections, each of which reads what the other writes.
//
// A write returns at once while fewer than four earlier writes, or less than 64 KB, wait to be read;
// at most 4 MB ever waits in one direction. Closing either end closes both: writes fail,
// and reads return what is left and then io.EOF. Each end also has a CloseWrite method, as TCP does.
type PipeConns struct {
	ends    [2]conn
	streams [2]stream
	addrMu  sync.Mutex
}

// NewPipeConns returns a connected pair.
func NewPipeConns() *PipeConns {
	pc := new(PipeConns)
	for i := range pc.ends {
		pc.streams[i].init()
		pc.ends[i] = conn{pipe: pc, in: &pc.streams[i], out: &pc.streams[1-i]}
	}
	return pc
}

// Conn1 returns one end.
func (pc *PipeConns) Conn1() net.Conn { return &pc.ends[0] }

// Conn2 returns the other end.
func (pc *PipeConns) Conn2() net.Conn { return &pc.ends[1] }

// SetAddresses sets what LocalAddr and RemoteAddr report on Conn1 and on Conn2. Nil means "pipe".
func (pc *PipeConns) SetAddresses(localAddr1, remoteAddr1, localAddr2, remoteAddr2 net.Addr) {
	pc.addrMu.Lock()
	defer pc.addrMu.Unlock()
	pc.ends[0].local, pc.ends[0].remote = localAddr1, remoteAddr1
	pc.ends[1].local, pc.ends[1].remote = localAddr2, remoteAddr2
}

// Close closes both ends. It may be called again, and never fails.
func (pc *PipeConns) Close() error {
	// Both close in one step: a peer that reads EOF must not then succeed in writing.
	for i := range pc.streams {
		pc.streams[i].mu.Lock()
	}
	for i := range pc.streams {
		pc.streams[i].closeAndUnlock()
	}
	return nil
}

type conn struct {
	pipe          *PipeConns
	in, out       *stream
	local, remote net.Addr
}

func (c *conn) Read(p []byte) (int, error)  { return c.in.read(p) }
func (c *conn) Write(p []byte) (int, error) { return c.out.write(p) }
func (c *conn) Close() error                { return c.pipe.Close() }
func (c *conn) LocalAddr() net.Addr         { return c.addr(&c.local) }
func (c *conn) RemoteAddr() net.Addr        { return c.addr(&c.remote) }

// CloseWrite ends this direction only.
func (c *conn) CloseWrite() error {
	c.out.mu.Lock()
	c.out.closeAndUnlock()
	return nil
}

func (c *conn) SetDeadline(t time.Time) error {
	c.in.readers.setDeadline(t)
	c.out.writers.setDeadline(t)
	return nil
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.in.readers.setDeadline(t)
	return nil
}

func (c *conn) SetWriteDeadline(t time.Time) error {
	c.out.writers.setDeadline(t)
	return nil
}

func (c *conn) addr(field *net.Addr) net.Addr {
	c.pipe.addrMu.Lock()
	defer c.pipe.addrMu.Unlock()
	if *field == nil {
		return pipeAddr{}
	}
	return *field
}

type pipeAddr struct{}

func (pipeAddr) Network() string { return "pipe" }
func (pipeAddr) String() string  { return "pipe" }

package engine

import (
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// quietTime is how long the listener waits in its own epoll before it goes back to waiting in Accept.
const quietTime = 20 * time.Millisecond

// A listener accepts in two ways. net.Listener.Accept is the only wait that ends when the caller
// closes the listener, but it costs a dozen system calls. So it is used for the first connection
// after a quiet time, and those that follow take one accept4 each.
type listener struct {
	*group
	source   net.Listener
	raw      syscall.RawConn
	backlog  epoll // watches source without keeping it open
	busy     bool  // the last connection came less than quietTime ago
	tuned    bool  // source has the options that accepted sockets should inherit
	accepted int

	// One accept4 and its result, kept here so that it allocates no closure.
	tryAccept  func(uintptr) bool
	acceptOnce func(uintptr)
	fd         int
	peer       netip.AddrPort
	errno      syscall.Errno
}

// Listen starts loops for ln. The caller goes on owning ln, and may close it at any time.
func Listen(ln net.Listener, options Options) (Listener, error) {
	switch ln.(type) {
	case *net.TCPListener, *net.UnixListener:
	default:
		return nil, ErrUnsupported
	}
	if ln.Addr().Network() == "unixpacket" {
		return nil, ErrUnsupported
	}
	raw, err := ln.(syscall.Conn).SyscallConn()
	if err != nil {
		return nil, err
	}
	l := &listener{source: ln, raw: raw}
	l.acceptOnce = func(fd uintptr) { l.fd, l.peer, l.errno = accept(int(fd)) }
	l.tryAccept = func(uintptr) bool {
		l.errno = unix.EBADF // stands if the listener is closed
		return l.raw.Control(l.acceptOnce) != nil || l.errno != unix.EAGAIN
	}
	if l.backlog, err = watchBacklog(raw); err != nil {
		return nil, err
	}
	if l.group, err = newGroup(ln.Addr(), options); err != nil {
		l.backlog.file.Close()
		return nil, err
	}
	return l, nil
}

func watchBacklog(listener syscall.RawConn) (epoll, error) {
	backlog, err := newEpoll()
	if err != nil {
		return backlog, err
	}
	closed := listener.Control(func(fd uintptr) {
		err = unix.EpollCtl(backlog.fd, unix.EPOLL_CTL_ADD, int(fd), &unix.EpollEvent{Events: unix.EPOLLIN})
	})
	if closed != nil {
		err = closed
	}
	if err != nil {
		backlog.file.Close()
	}
	return backlog, err
}

func (l *listener) Accept() (Conn, error) {
	s := l.acceptRaw()
	if s == nil {
		var err error
		if s, err = l.acceptFromSource(); err != nil {
			return nil, err
		}
	}
	if _, isUnix := l.addr.(*net.UnixAddr); isUnix && s.remote == nil {
		s.remote = unixPeer(s.fd)
	}
	s.state.Store(running | readable)
	l.accepted++
	l.loops[l.accepted%len(l.loops)].add(s)
	return s, nil
}

// acceptRaw returns nil after a quiet time, and on any error, which acceptFromSource will then meet and report.
func (l *listener) acceptRaw() *socket {
	for l.busy {
		if l.backlog.raw.Read(l.tryAccept) != nil {
			l.busy = false
		} else if l.errno != 0 {
			l.busy = false
		} else {
			l.backlog.file.SetReadDeadline(time.Now().Add(quietTime))
			return &socket{fd: l.fd, peer: l.peer}
		}
	}
	return nil
}

func (l *listener) acceptFromSource() (*socket, error) {
	// The connection needs a second descriptor for a moment. Without one it is better left in the backlog.
	reserve, err := duplicate(l.backlog.fd)
	if err != nil {
		if closed := l.raw.Control(func(uintptr) {}); closed != nil {
			return nil, closed
		}
		return nil, err
	}
	// An Accept that waited in the kernel could not be ended by Close, and would make that wait too.
	_ = l.raw.Control(setNonblocking) // Accept reports a closed listener
	conn, err := l.source.Accept()
	unix.Close(reserve)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	l.keepAlive(conn)
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return nil, err
	}
	s := &socket{remote: conn.RemoteAddr()}
	if closed := raw.Control(func(fd uintptr) { s.fd, err = duplicate(int(fd)) }); closed != nil {
		return nil, closed
	}
	if err != nil {
		return nil, err
	}
	if !l.tuned {
		l.tuned = l.passOnOptions(s.fd) == nil
	}
	l.busy = l.tuned
	l.backlog.file.SetReadDeadline(time.Now().Add(quietTime))
	return s, nil
}

// inherited are the options that package net sets on a TCP connection, and that Linux copies from its listener.
var inherited = [][2]int{
	{unix.IPPROTO_TCP, unix.TCP_NODELAY},
	{unix.IPPROTO_TCP, unix.TCP_KEEPIDLE},
	{unix.IPPROTO_TCP, unix.TCP_KEEPINTVL},
	{unix.IPPROTO_TCP, unix.TCP_KEEPCNT},
	{unix.SOL_SOCKET, unix.SO_KEEPALIVE},
}

// passOnOptions gives the listener the options of a connection that came through its Accept.
func (l *listener) passOnOptions(fd int) (err error) {
	if _, isTCP := l.addr.(*net.TCPAddr); !isTCP {
		return nil
	}
	closed := l.raw.Control(func(listener uintptr) { err = copyOptions(int(listener), fd) })
	if closed != nil {
		return closed
	}
	return err
}

func copyOptions(to, from int) error {
	for _, option := range inherited {
		value, err := unix.GetsockoptInt(from, option[0], option[1])
		if err == nil {
			err = unix.SetsockoptInt(to, option[0], option[1], value)
		}
		if err != nil {
			return os.NewSyscallError("setsockopt", err)
		}
	}
	return nil
}

func (g *group) keepAlive(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok && g.options.KeepAlive.Enable {
		_ = tcp.SetKeepAliveConfig(g.options.KeepAlive) // fails only if the connection is dead already
	}
}

func unixPeer(fd int) net.Addr {
	addr := &net.UnixAddr{Net: "unix"}
	if name, err := unix.Getpeername(fd); err == nil {
		if name, ok := name.(*unix.SockaddrUnix); ok {
			addr.Name = name.Name
		}
	}
	return addr
}

func (l *listener) Release() <-chan struct{} {
	l.backlog.file.Close()
	l.release()
	return l.stopped
}

package engine

import (
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"testing"
	"time"

	"golang.org/x/net/nettest"
	"golang.org/x/sys/unix"
)

// A script is a Session made of a function.
type script func()

func (s script) Run()  { s() }
func (script) HungUp() {}

// A rig is a Listener, whose end waits for the engine to stop.
type rig struct {
	Listener
	t  *testing.T
	ln net.Listener
}

func newRig(t *testing.T, config net.ListenConfig, options Options) *rig {
	ln, err := config.Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	options.Sweep, options.WorkerIdle, options.HandedOff = time.Millisecond, time.Second, func() {}
	l, err := Listen(ln, options)
	must(t, err)
	t.Cleanup(func() {
		ln.Close()
		<-l.Release()
	})
	return &rig{l, t, ln}
}

func (r *rig) connect() (Conn, net.Conn) {
	peer, err := net.Dial("tcp", r.ln.Addr().String())
	must(r.t, err)
	conn, err := r.Accept()
	must(r.t, err)
	r.t.Cleanup(func() {
		conn.Close()
		peer.Close()
	})
	return conn, peer
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestConnKeepsTheContractOfNetConn(t *testing.T) {
	for name, detach := range map[string]bool{"on the engine": false, "detached": true} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, net.ListenConfig{}, Options{})
			nettest.TestConn(t, func() (net.Conn, net.Conn, func(), error) {
				conn, peer := r.connect()
				conn.Start(script(func() {}))
				if detach {
					go func() { _, _ = conn.Detach() }() // whatever calls are under way
				}
				return conn, peer, func() { conn.Close(); peer.Close() }, nil
			})
		})
	}
}

// echo is a session that parks whenever it can, and reports what ended it.
func echo(conn Conn, ended chan<- error) script {
	return func() {
		conn.SetPolling(true)
		for buffer := make([]byte, 8); ; {
			n, err := conn.Read(buffer)
			if conn.Write(buffer[:n]); err == ErrWouldBlock && conn.Park() {
				return
			} else if err != nil && err != ErrWouldBlock {
				ended <- err
				return
			}
		}
	}
}

func TestParkedConnIsRunForInputDeadlineAndClose(t *testing.T) {
	r := newRig(t, net.ListenConfig{}, Options{})
	for want, end := range map[error]func(Conn, net.Conn){
		io.EOF:                 func(_ Conn, peer net.Conn) { peer.Close() },
		net.ErrClosed:          func(conn Conn, _ net.Conn) { conn.Close() },
		os.ErrDeadlineExceeded: func(conn Conn, _ net.Conn) { conn.SetReadDeadline(time.Now().Add(5 * time.Millisecond)) },
	} {
		conn, peer := r.connect()
		ended := make(chan error)
		conn.Start(echo(conn, ended))
		for _, size := range []int{1, 8, 9, 8 * 100} { // a short read, a full one, and more than one turn's
			peer.Write(make([]byte, size))
			_, err := io.ReadFull(peer, make([]byte, size))
			must(t, err)
		}
		end(conn, peer)
		if err := <-ended; !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestQueueGoesOnPastSessionsThatBlockOrExit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	r, reached := newRig(t, net.ListenConfig{}, Options{}), make(chan struct{})
	sessions := []script{func() { <-reached }, runtime.Goexit, func() { <-reached }, func() { close(reached) }}
	var conns []Conn
	for range sessions {
		conn, _ := r.connect()
		conns = append(conns, conn)
	}
	for i, conn := range conns {
		conn.Start(sessions[i])
	}
	<-reached
}

func TestEveryConnGetsTheListenersOptions(t *testing.T) {
	for seconds, r := range map[int]*rig{
		42: newRig(t, net.ListenConfig{KeepAlive: 42 * time.Second}, Options{}),
		43: newRig(t, net.ListenConfig{KeepAlive: -1}, Options{KeepAlive: net.KeepAliveConfig{Enable: true, Idle: 43 * time.Second}}),
	} {
		for range 3 {
			conn, _ := r.connect()
			raw, _ := conn.SyscallConn()
			must(t, raw.Control(func(fd uintptr) {
				noDelay, _ := unix.GetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NODELAY)
				probing, _ := unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_KEEPALIVE)
				idle, _ := unix.GetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_KEEPIDLE)
				flags, _ := unix.FcntlInt(fd, unix.F_GETFD, 0)
				if noDelay != 1 || probing != 1 || idle != seconds || flags != unix.FD_CLOEXEC {
					t.Errorf("no delay %d, keep-alive %d after %d s, descriptor flags %d", noDelay, probing, idle, flags)
				}
			}))
		}
	}
}

func TestEventForAnEarlierSocketOfASlotIsDropped(t *testing.T) {
	l := &loop{group: new(group)}
	l.group.users.Store(1)
	old, current := new(socket), new(socket)
	l.add(old)
	l.remove(old)
	l.add(current)
	l.dispatch(new(poller), []unix.EpollEvent{{Events: unix.EPOLLHUP, Fd: old.slot, Pad: old.generation}}, now())
	if old.slot != current.slot || current.state.Load() != 0 {
		t.Errorf("slots %d and %d, state %b", old.slot, current.slot, current.state.Load())
	}
}

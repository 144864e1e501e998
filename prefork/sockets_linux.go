package prefork

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/brisk/brisk/reuseport"
)

// openGroup opens n sockets on one port, over which the kernel spreads connections.
func (s *sockets) openGroup(network, addr string, n int, public bool) error {
	for len(s.list) < n {
		var err error
		if public {
			err = s.add(reuseport.Listen(network, addr))
		} else {
			err = s.addExclusive(network, addr, n > 1)
		}
		if err != nil {
			return err
		}
		host, _, _ := net.SplitHostPort(addr)
		if bound := s.list[0].Addr().(*net.TCPAddr); bound.IP.IsUnspecified() {
			addr = net.JoinHostPort(host, strconv.Itoa(bound.Port))
		} else {
			addr = bound.String() // a name may resolve differently next time
		}
	}
	s.orderUnknown = public && countListeners(s.list[0].Addr().(*net.TCPAddr).Port) != n
	return nil
}

// countListeners returns how many TCP sockets listen on a port, at any address, as far as /proc tells.
func countListeners(port int) (n int) {
	const listening = "0A"
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		file, err := os.Open(table)
		if err != nil {
			continue
		}
		rows := bufio.NewScanner(file)
		for rows.Scan(); rows.Scan(); { // the first has the titles
			cells := strings.Fields(rows.Text())
			if len(cells) < 4 || cells[3] != listening {
				break // listeners come first
			}
			if strings.HasSuffix(cells[1], fmt.Sprintf(":%04X", port)) {
				n++
			}
		}
		file.Close()
	}
	return n
}

// addExclusive binds the first socket as a plain one, which fails if the port is taken. Only then is it shared.
func (s *sockets) addExclusive(network, addr string, more bool) error {
	var config net.ListenConfig
	config.SetMultipathTCP(false) // its sockets cannot be routed
	first := len(s.list) == 0
	if !first {
		config.Control = func(_, _ string, raw syscall.RawConn) error { return control(raw, sharePort) }
	}
	if err := s.add(config.Listen(context.Background(), network, addr)); err != nil || !first || !more {
		return err
	}
	return s.controlFirst(sharePort)
}

func sharePort(fd int) error { return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEPORT, 1) }

func (s *sockets) controlFirst(setOption func(fd int) error) error {
	raw, err := s.list[0].SyscallConn()
	if err != nil {
		return err
	}
	return control(raw, setOption)
}

func control(raw syscall.RawConn, setOption func(fd int) error) (err error) {
	if closed := raw.Control(func(fd uintptr) { err = setOption(int(fd)) }); closed != nil {
		return closed
	}
	return os.NewSyscallError("setsockopt", err)
}

// route sends new connections only to the sockets with these indexes, or to all if there are none.
func (s *sockets) route(indexes []int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.list) < 2 || s.orderUnknown || len(indexes) == 0 && !s.routed {
		return nil
	}
	s.routed = len(indexes) > 0
	program := routingProgram(indexes)
	return s.controlFirst(func(fd int) error {
		return unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_REUSEPORT_CBPF,
			&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})
	})
}

// routingProgram returns classic BPF that picks one of indexes at random. The kernel numbers a
// port's sockets in the order that they began to listen, and falls back on its hash for any other result.
func routingProgram(indexes []int) (program []unix.SockFilter) {
	const random, fallBack = 0xfffff000 + 56, 0xffffffff // SKF_AD_OFF + SKF_AD_RANDOM
	if len(indexes) > 0 {
		program = []unix.SockFilter{
			{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: random},
			{Code: unix.BPF_ALU | unix.BPF_MOD | unix.BPF_K, K: uint32(len(indexes))},
		}
	}
	for i, index := range indexes {
		program = append(program,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: uint32(i), Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: uint32(index)})
	}
	return append(program, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: fallBack})
}

package prefork

import (
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	firstActivated = 3
	notifyWait     = time.Second
)

// activated holds those of systemd's descriptors that have been taken, and so closed: their numbers may be in use again.
var activated = struct {
	sync.Mutex
	taken map[int]bool
}{taken: map[int]bool{}}

// activatedSockets returns the sockets that systemd opened for addr, or none.
func activatedSockets(addr string) (list []socket, err error) {
	if os.Getenv("LISTEN_PID") != strconv.Itoa(os.Getpid()) {
		return nil, nil
	}
	activated.Lock()
	defer activated.Unlock()
	count, _ := strconv.Atoi(os.Getenv("LISTEN_FDS"))
	byPort := map[int][]int{}
	for fd := firstActivated; fd < firstActivated+count; fd++ {
		if !activated.taken[fd] {
			unix.CloseOnExec(fd)
			port := tcpPortOf(fd)
			byPort[port] = append(byPort[port], fd)
		}
	}
	for _, fd := range chooseActivated(byPort, addr, len(activated.taken) > 0) {
		activated.taken[fd] = true
		ln, err := activatedListener(fd)
		if err != nil {
			for _, socket := range list {
				socket.Close()
			}
			return nil, err
		}
		list = append(list, ln.(socket))
	}
	return list, nil
}

// chooseActivated returns the descriptors with addr's port. If there are none it returns all, provided
// that they can be meant for no other address of the program: they have one port, or addr asks for any.
func chooseActivated(byPort map[int][]int, addr string, someTaken bool) []int {
	_, service, _ := net.SplitHostPort(addr)
	port, err := net.LookupPort("tcp", service)
	switch {
	case port != 0 && len(byPort[port]) > 0:
		return byPort[port]
	case !someTaken && (len(byPort) == 1 || port == 0 && err == nil):
		return slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(byPort))...)))
	}
	return nil
}

func activatedListener(fd int) (net.Listener, error) {
	if listening, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN); listening == 0 {
		return nil, fmt.Errorf("descriptor %d from the service manager is not a listening socket: use ListenStream and Accept=no", fd)
	}
	return listenerOf(os.NewFile(uintptr(fd), "from the service manager"))
}

// tcpPortOf returns zero for any other kind of descriptor.
func tcpPortOf(fd int) int {
	if kind, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE); kind != unix.SOCK_STREAM {
		return 0
	}
	switch name, _ := unix.Getsockname(fd); name := name.(type) {
	case *unix.SockaddrInet4:
		return name.Port
	case *unix.SockaddrInet6:
		return name.Port
	}
	return 0
}

func notifyServiceManager(states []serviceState) error {
	path := os.Getenv("NOTIFY_SOCKET")
	if path == "" {
		return nil
	}
	var text []byte
	for _, state := range states {
		text = fmt.Appendln(text, state)
		var now unix.Timespec
		if state == serviceReloading && unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) == nil {
			text = fmt.Appendf(text, "MONOTONIC_USEC=%d\n", now.Nano()/1000) // Type=notify-reload asks for it
		}
	}
	conn, err := net.Dial("unixgram", path)
	if err != nil {
		return err
	}
	defer conn.Close()
	conn.SetWriteDeadline(time.Now().Add(notifyWait))
	_, err = conn.Write(text)
	return err
}

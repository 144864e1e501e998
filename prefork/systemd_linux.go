package prefork

import (
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	firstActivated = 3
	notifyWait     = time.Second
)

// activated remembers which of systemd's descriptors have been taken. Their numbers may have new owners since.
var activated = struct {
	sync.Mutex
	taken map[int]bool
}{taken: map[int]bool{}}

// activatedSocket returns the socket that systemd opened for addr: the only one that it passed,
// or else the one with addr's port. It returns nil if there is none.
func activatedSocket(addr string) (socket, error) {
	count, _ := strconv.Atoi(os.Getenv("LISTEN_FDS"))
	if os.Getenv("LISTEN_PID") != strconv.Itoa(os.Getpid()) {
		return nil, nil
	}
	activated.Lock()
	defer activated.Unlock()
	chosen := 0
	for fd := firstActivated; fd < firstActivated+count; fd++ {
		if activated.taken[fd] {
			continue
		}
		unix.CloseOnExec(fd)
		if chosen == 0 && (count == 1 || hasPortOf(fd, addr)) {
			chosen = fd
		}
	}
	if chosen == 0 {
		return nil, nil
	}
	if listening, _ := unix.GetsockoptInt(chosen, unix.SOL_SOCKET, unix.SO_ACCEPTCONN); listening == 0 {
		return nil, fmt.Errorf("descriptor %d from the service manager is not a listening socket: use ListenStream and Accept=no", chosen)
	}
	activated.taken[chosen] = true
	ln, err := listenerOf(os.NewFile(uintptr(chosen), "from the service manager"))
	if err != nil {
		return nil, err
	}
	return ln.(socket), nil
}

func hasPortOf(fd int, addr string) bool {
	_, service, _ := net.SplitHostPort(addr)
	port, err := net.LookupPort("tcp", service)
	if kind, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE); err != nil || kind != unix.SOCK_STREAM {
		return false
	}
	switch name, _ := unix.Getsockname(fd); name := name.(type) {
	case *unix.SockaddrInet4:
		return name.Port == port
	case *unix.SockaddrInet6:
		return name.Port == port
	}
	return false
}

func notifyServiceManager(state serviceState) error {
	path := os.Getenv("NOTIFY_SOCKET")
	if path == "" {
		return nil
	}
	text := string(state)
	var now unix.Timespec
	if state == serviceReloading && unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) == nil {
		text += fmt.Sprintf("\nMONOTONIC_USEC=%d", now.Nano()/1000) // Type=notify-reload asks for it
	}
	conn, err := net.Dial("unixgram", path)
	if err != nil {
		return err
	}
	defer conn.Close()
	conn.SetWriteDeadline(time.Now().Add(notifyWait))
	_, err = conn.Write([]byte(text))
	return err
}

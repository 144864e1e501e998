//go:build unix

package prefork

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// inheritable copies a socket's descriptor for a child. The listener's own File method would do, but
// starting a process with its result makes the socket blocking, for the running workers too.
func inheritable(socket syscall.Conn) (*os.File, error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil, err
	}
	var copied int
	if closed := raw.Control(func(fd uintptr) { copied, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) }); closed != nil {
		return nil, closed
	}
	if err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	return os.NewFile(uintptr(copied), "listener"), nil
}

// keepFromChildren stops a worker's own children from holding the port.
func keepFromChildren(fd int) { syscall.CloseOnExec(fd) }

// isSocket tells an inherited listener from a descriptor that the runtime has opened in its place.
func isSocket(fd int) bool {
	_, err := syscall.Getsockname(fd)
	return err == nil
}

// awaitParentDeath reports true when the parent has gone, or false when cancel is closed.
// It looks for a change, since the master itself may be PID 1.
func awaitParentDeath(parent int, poll time.Duration, cancel <-chan struct{}) bool {
	for os.Getppid() == parent {
		select {
		case <-cancel:
			return false
		case <-time.After(poll):
		}
	}
	return true
}

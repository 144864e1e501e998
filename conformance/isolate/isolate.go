//go:build linux

// Package isolate runs a command in a network namespace that has only loopback. A suite can then listen
// on fixed ports and name public hosts: it reaches nobody, and nobody reaches it. It imports only x/sys.
package isolate

import (
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// isolatedArg makes this program prepare its namespace and become the command in its other arguments.
const isolatedArg = "-isolated"

// Command returns a command that runs in a new network namespace with only loopback.
// args[0] is a path, and the calling program must begin with [Main].
func Command(args ...string) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", append([]string{isolatedArg}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if attr := cmd.SysProcAttr; os.Geteuid() != 0 {
		attr.Cloneflags |= syscall.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return cmd
}

// Main returns at once, unless this process was started by [Command]. Then it becomes that command.
func Main() {
	if len(os.Args) > 2 && os.Args[1] == isolatedArg {
		log.Fatal(execIsolated(os.Args[2:]))
	}
}

// execIsolated returns only if it fails.
func execIsolated(args []string) error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 {
			return errors.New("this is no new network namespace: " + i.Name + " is up")
		}
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("cannot bring loopback up: %w", err)
	}
	return syscall.Exec(args[0], args, os.Environ())
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

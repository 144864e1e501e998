//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// isStopped reports whether SIGSTOP has reached every thread of a process.
func isStopped(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
	for _, thread := range threads {
		if status, _ := os.ReadFile(thread); !strings.Contains(string(status), "State:\tT") {
			return false
		}
	}
	return len(threads) > 0
}

// peerPorts returns the far ports of the connections that a stopped process has accepted on port.
// It borrows the sockets, because reading /proc/net/tcp can take seconds.
func peerPorts(pid, port int) (ports []int, err error) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return nil, os.NewSyscallError("pidfd_open", err)
	}
	defer unix.Close(process)
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	for _, descriptor := range descriptors {
		theirs, _ := strconv.Atoi(descriptor.Name())
		ours, err := unix.PidfdGetfd(process, theirs, 0)
		if err == unix.EBADF {
			continue
		} else if err != nil {
			return nil, os.NewSyscallError("pidfd_getfd", err)
		}
		if near, far := portOf(unix.Getsockname(ours)), portOf(unix.Getpeername(ours)); near == port && far != 0 {
			ports = append(ports, far)
		}
		unix.Close(ours)
	}
	return ports, err
}

// portOf returns zero for anything but an IPv4 address.
func portOf(address unix.Sockaddr, _ error) int {
	if inet, ok := address.(*unix.SockaddrInet4); ok {
		return inet.Port
	}
	return 0
}

package main

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"
)

// listen notes the port that it got.
func (h *host) listen() (net.Listener, error) {
	ln, err := net.Listen(h.address.network(), h.address.String())
	if err != nil {
		return nil, h.explain(err)
	}
	h.address.port = strconv.Itoa(ln.Addr().(*net.TCPAddr).Port)
	return ln, nil
}

// The same failures as Windows numbers them.
const (
	winsockDenied       syscall.Errno = 10013
	winsockInUse        syscall.Errno = 10048
	winsockNotAvailable syscall.Errno = 10049
)

// explain says what to do about a failure to listen.
func (h *host) explain(err error) error { return explainListen(err, h.address, "-addr %v") }

// explainListen takes the format in which the user gives an address.
func explainListen(err error, a address, form string) error {
	_, unknownName := errors.AsType[*net.DNSError](err)
	_, listening := errors.AsType[*net.OpError](err)
	errno, _ := errors.AsType[syscall.Errno](err)
	written := func(host, port string) string { return fmt.Sprintf(form, address{host, port}) }
	switch {
	case errno == syscall.EADDRINUSE || errno == winsockInUse:
		port, _ := strconv.Atoi(a.port)
		return fmt.Errorf("port %s is in use: stop the program that has it, or choose another, as with %s", a.port, written(a.host, strconv.Itoa(port%65535+1)))
	case listening && (errno == syscall.EACCES || errno == winsockDenied):
		return fmt.Errorf("this user may not listen on port %s: choose one above 1023, or grant the right (on Linux, setcap cap_net_bind_service=+ep on this program)", a.port)
	case unknownName || errno == syscall.EADDRNOTAVAIL || errno == winsockNotAvailable:
		return fmt.Errorf("%s is not an address of this machine: use %s, or %s for every address", a.host, written("localhost", a.port), written("", a.port))
	}
	return err
}

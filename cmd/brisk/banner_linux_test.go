package main

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestTheBannerClaimsNoAddressUnderSocketActivation(t *testing.T) {
	t.Parallel()
	ln, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer ln.Close()
	socket, err := ln.File()
	must(t, err)
	defer socket.Close()

	stderr := &output{changed: make(chan struct{}, 1)}
	cmd := exec.Command("sh", "-c", `LISTEN_PID=$$ LISTEN_FDS=1 exec "$0" serve -workers 1`, binary)
	cmd.Dir, cmd.Stderr, cmd.ExtraFiles = t.TempDir(), stderr, []*os.File{socket}
	must(t, cmd.Start())
	defer func() { _ = cmd.Process.Signal(os.Interrupt); _ = cmd.Wait() }()

	stderr.await(t, "Ctrl-C")
	if said := stderr.String(); !strings.Contains(said, ln.Addr().String()) || strings.Contains(said, "http://") || strings.Contains(said, "Only this machine") {
		t.Errorf("it serves %v, and said:\n%s", ln.Addr(), said)
	}
}

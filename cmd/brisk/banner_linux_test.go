package main

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestEveryActivatedSocketIsServedAndTheBannerClaimsNoOther(t *testing.T) {
	t.Parallel()
	stderr := &output{changed: make(chan struct{}, 1)}
	cmd := exec.Command("sh", "-c", `LISTEN_PID=$$ LISTEN_FDS=2 exec "$0" serve -workers 1`, binary)
	cmd.Dir, cmd.Stderr = folder(t, "index.html", "here"), stderr
	var addrs []string
	for range 2 {
		ln, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		must(t, err)
		defer ln.Close()
		socket, err := ln.File()
		must(t, err)
		defer socket.Close()
		addrs, cmd.ExtraFiles = append(addrs, ln.Addr().String()), append(cmd.ExtraFiles, socket)
	}
	must(t, cmd.Start())
	defer func() { _ = cmd.Process.Signal(os.Interrupt); _ = cmd.Wait() }()

	stderr.await(t, "Ctrl-C")
	for _, addr := range addrs {
		if said := stderr.String(); !strings.Contains(said, addr) || strings.Contains(said, "http://") || strings.Contains(said, "Only this machine") {
			t.Fatalf("it serves %v, and said:\n%s", addr, said)
		}
		get(t, "http://"+addr).is(t, 200, "here")
	}
}

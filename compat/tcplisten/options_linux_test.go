package tcplisten

import (
	"net"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOptionsReachTheSocket(t *testing.T) {
	for _, want := range []Config{{Backlog: 3}, {ReusePort: true, Backlog: 4}, {DeferAccept: true, Backlog: 5}, {FastOpen: true, Backlog: 6}} {
		ln, err := want.NewListener("tcp4", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer ln.Close()
		raw, err := ln.(*net.TCPListener).SyscallConn()
		if err != nil {
			t.Fatal(err)
		}
		var got Config
		if err := control(raw, func(fd int) error { got = configOf(t, fd); return nil }); err != nil || got != want {
			t.Errorf("the socket has %+v (%v), want %+v", got, err, want)
		}
		second, err := want.NewListener("tcp4", ln.Addr().String())
		if err == nil {
			second.Close()
		}
		if (err == nil) != want.ReusePort {
			t.Errorf("%+v: a second listener on the port: %v", want, err)
		}
	}
}

func configOf(t *testing.T, fd int) Config {
	isSet := func(level, option int) bool {
		value, err := unix.GetsockoptInt(fd, level, option)
		if err != nil {
			t.Fatal(err)
		}
		return value != 0
	}
	info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	if err != nil {
		t.Fatal(err)
	}
	return Config{
		ReusePort:   isSet(unix.SOL_SOCKET, unix.SO_REUSEPORT),
		DeferAccept: isSet(unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT),
		FastOpen:    isSet(unix.IPPROTO_TCP, unix.TCP_FASTOPEN),
		Backlog:     int(info.Sacked), // where a listening socket reports its backlog
	}
}

package engine

import (
	"bytes"
	"io"
	"net"
	"testing"

	"golang.org/x/sys/unix"
)

// writeHeld writes as a session does that has blocked, and fails unless the write was held back.
// The caller must have kept the workers away.
func writeHeld(t *testing.T, conn Conn, text string) {
	t.Helper()
	conn.(*socket).loop.turns.Add(overtakenAfter)
	conn.MayHold(len(text))
	if n, err := conn.Write([]byte(text)); n != len(text) || err != nil || !conn.Holding() {
		t.Fatalf("wrote %d bytes, with error %v; holding: %v", n, err, conn.Holding())
	}
}

// keepWorkersAway makes the loop believe that one is on its way, until the result is called.
func keepWorkersAway(conn Conn) (admit func()) {
	l := conn.(*socket).loop
	setSummoned := func(summoned bool) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.summoned = summoned
		l.summon()
	}
	setSummoned(true)
	return func() { setSummoned(false) }
}

func expect(t *testing.T, peer net.Conn, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(peer, got); err != nil || string(got) != want {
		t.Fatalf("got %q and %v, want %q", got, err, want)
	}
}

func TestHeldWriteGoesBeforeWhateverFollows(t *testing.T) {
	for name, c := range map[string]struct {
		next func(Conn)
		want string
	}{
		"a write":      {func(conn Conn) { conn.Write([]byte("+")) }, "held+"},
		"a close":      {func(conn Conn) { conn.Close() }, "held"},
		"a half-close": {func(conn Conn) { conn.CloseWrite() }, "held"},
		"a detach":     {func(conn Conn) { _, _ = conn.Detach(); conn.Write([]byte("+")) }, "held+"},
		"a raw write": {func(conn Conn) {
			raw, _ := conn.SyscallConn()
			_ = raw.Write(func(fd uintptr) bool { _, err := unix.Write(int(fd), []byte("+")); return err == nil })
		}, "held+"},
	} {
		t.Run(name, func(t *testing.T) {
			conn, peer := newRig(t, net.ListenConfig{}, Options{}).connect()
			defer keepWorkersAway(conn)()
			writeHeld(t, conn, "held")
			c.next(conn)
			expect(t, peer, c.want)
		})
	}
}

func TestHeldWriteIsSentUnasked(t *testing.T) {
	conn, peer := newRig(t, net.ListenConfig{}, Options{}).connect()
	admit := keepWorkersAway(conn)
	writeHeld(t, conn, "held")
	admit()
	expect(t, peer, "held")
}

func TestHeldWriteWaitsForAPeerThatIsNotReading(t *testing.T) {
	conn, peer := newRig(t, net.ListenConfig{}, Options{}).connect()
	s, filled := conn.(*socket), 0
	must(t, unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_SNDBUF, 4<<10))
	admit := keepWorkersAway(conn)
	// The kernel may find more room while it moves bytes to the peer, so fill until a parcel stays behind.
	for stuck := false; !stuck; filled += maxParcel {
		writeHeld(t, conn, string(bytes.Repeat([]byte("x"), maxParcel)))
		s.loop.mu.Lock()
		s.loop.flush(new(worker))
		s.loop.mu.Unlock()
		stuck = conn.Holding()
	}
	admit()
	expect(t, peer, string(bytes.Repeat([]byte("x"), filled)))
}

func TestOnlySessionsThatBlockedAreHeld(t *testing.T) {
	conn, peer := newRig(t, net.ListenConfig{}, Options{}).connect()
	defer keepWorkersAway(conn)()
	conn.MayHold(len("now"))
	conn.Write([]byte("now"))
	expect(t, peer, "now")
}

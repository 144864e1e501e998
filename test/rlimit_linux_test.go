package test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/brisk/brisk"
)

func needDescriptors(t *testing.T, n uint64) {
	var limit syscall.Rlimit
	if must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)); limit.Cur < n+200 {
		t.Skipf("needs ulimit -n %d", n+200)
	}
}

// lowerLimit sets one of the process's limits, and returns what restores it.
func lowerLimit(t *testing.T, resource int, to uint64) (restore func()) {
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(resource, &limit))
	must(t, syscall.Setrlimit(resource, &syscall.Rlimit{Cur: to, Max: limit.Max}))
	restore = func() { must(t, syscall.Setrlimit(resource, &limit)) }
	t.Cleanup(restore)
	return restore
}

func TestServerRecoversWhenDescriptorsComeBack(t *testing.T) {
	inTurn(t, slices.Concat(overTCP, overHTTP2), func(t *testing.T, tr transport) {
		defer noLeaks(t)()
		s := tr.handle(t, sayOK)
		early := s.dial()
		early.send(get("/")).reply().is(200, "ok")

		// The peer's socket is made while there are descriptors, and connects when there are none.
		fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
		must(t, err)
		socket := os.NewFile(uintptr(fd), "peer")
		defer socket.Close()
		restore := lowerLimit(t, syscall.RLIMIT_NOFILE, 3) // the standard three are open
		err = syscall.Connect(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: s.listener.Addr().(*net.TCPAddr).Port})
		if err != syscall.EINTR {
			must(t, err)
		}
		s.log.await(t, "too many open files")
		early.send(get("/")).reply().is(200, "ok")
		restore()

		conn, err := net.FileConn(socket)
		must(t, err)
		socket.Close()
		conn = s.asText(s.secured(conn))
		newPeer(t, conn).send(get("/")).reply().is(200, "ok")
		equal(t, "log lines", strings.Count(s.log.String(), "\n"), 1)
		conn.Close()
		early.Close()
		s.stop()
	})
}

// A limit on the size of files fails a write as a full disk does, and needs no privileges.
func TestFullDiskFailsOneUpload(t *testing.T) {
	inTurn(t, everyTransport, func(t *testing.T, tr transport) {
		defer noLeaks(t)()
		s := tr.start(t, &brisk.Server{MaxRequestBodySize: 10 << 20, Handler: func(ctx *brisk.RequestCtx) {
			file, err := ctx.FormFile("f")
			if err != nil {
				ctx.Error(err.Error(), 500)
				return
			}
			fmt.Fprint(ctx, file.Size)
		}})
		upload := post("/", formStart+strings.Repeat("x", 6<<20)+formEnd, formType)
		restore := lowerLimit(t, syscall.RLIMIT_FSIZE, 1<<20)
		s.ask(upload).is(507, "Cannot store the upload").closes()
		restore()
		s.log.await(t, "cannot store an upload")
		s.ask(upload).is(200, fmt.Sprint(6<<20))
		equal(t, "rejections", s.Stats().RejectedStorage, 1)
		s.stop()
	})
}

const (
	tricklers    = 10_000
	tricklersEnv = "BRISK_TEST_TRICKLE_TO"
)

// The tricklers have a process of their own, because both ends in one would need over 20,000 descriptors.
// They use no TLS, since that many handshakes would take longer than the rest of the tests.
func TestTricklersHoldUpNobody(t *testing.T) {
	if addr := os.Getenv(tricklersEnv); addr != "" {
		trickle(t, addr)
		return
	}
	needDescriptors(t, tricklers)
	if underRace {
		t.Skip("the race detector takes gigabytes for this many goroutines")
	}
	eachPath(t, func(t *testing.T, tr transport) {
		defer noLeaks(t)()
		s := tr.handle(t, sayOK)
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestTricklersHoldUpNobody$")
		child.Env = append(os.Environ(), tricklersEnv+"="+s.listener.Addr().String())
		pace, err := child.StdinPipe()
		must(t, err)
		must(t, child.Start())
		s.await("all have begun", func(stats brisk.Stats) bool { return stats.ActiveConns == tricklers })
		for _, piece := range []string{"ET / HTTP/1.1\r\nHo", "st: h\r\n\r\n"} {
			s.ask(get("/")).is(200, "ok")
			fmt.Fprintf(pace, "%q\n", piece)
		}
		s.await("all are answered", func(stats brisk.Stats) bool { return stats.Requests == tricklers+2 })
		pace.Close()
		must(t, child.Wait())
		s.stop()
	})
}

// trickle sends each quoted line of standard input on every connection.
func trickle(t *testing.T, addr string) {
	conns := make([]net.Conn, tricklers)
	for i := range conns {
		var err error
		conns[i], err = net.DialTimeout("tcp", addr, patience)
		must(t, err)
	}
	defer closeAll(conns)
	in := bufio.NewReader(os.Stdin)
	for piece, err := "G", error(nil); err == nil; _, err = fmt.Fscanf(in, "%q\n", &piece) {
		for _, conn := range conns {
			io.WriteString(conn, piece)
		}
	}
}

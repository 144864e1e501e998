package live

import (
	"net"
	"os"
	"testing"
	"time"

	"github.com/brisk/brisk/internal/engine"
)

func TestWriteClosesASocketWhosePeerStalls(t *testing.T) {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer ln.Close()
	loops, err := engine.Listen(ln, engine.Options{Sweep: time.Second, WorkerIdle: time.Second, HandedOff: func() {}})
	if err != nil {
		t.Fatal(err)
	}
	defer loops.Release()
	peer, err := net.Dial("tcp", ln.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer peer.Close()
	conn, err := loops.Accept()
	if err != nil {
		t.Fatal(err)
	}
	conn.Start(idleSession{})
	socket := Socket{conn, conn, true}
	for block := make([]byte, MaxWrite); err == nil; {
		err = socket.Write(block, 10*time.Millisecond)
	}
	if err != os.ErrDeadlineExceeded || !conn.Broken() {
		t.Errorf("got %v; closed: %v", err, conn.Broken())
	}
}

type idleSession struct{}

func (idleSession) Run()    {}
func (idleSession) HungUp() {}

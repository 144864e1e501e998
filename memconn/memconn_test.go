package memconn

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/nettest"
)

func pair() (a, b net.Conn) {
	pc := NewPipeConns()
	return pc.Conn1(), pc.Conn2()
}

func TestKeepsTheConnContract(t *testing.T) {
	nettest.TestConn(t, func() (a, b net.Conn, stop func(), err error) {
		a, b = pair()
		return a, b, func() { a.Close() }, nil
	})
}

func TestHowMuchIsWrittenWithoutAReader(t *testing.T) {
	for size, want := range map[int]int{1: freeBytes, 100_000: 400_000, 3 << 20: maxBuffered} {
		synctest.Test(t, func(t *testing.T) {
			a, _ := pair()
			a.SetWriteDeadline(time.Now().Add(time.Second))
			total, chunk := 0, make([]byte, size)
			for err := error(nil); err == nil; {
				var n int
				n, err = a.Write(chunk)
				total += n
			}
			if total != want {
				t.Errorf("writes of %d: %d bytes went, want %d", size, total, want)
			}
		})
	}
}

func TestCloseLeavesWhatWasWrittenReadable(t *testing.T) {
	a, b := pair()
	io.WriteString(a, "last ")
	io.WriteString(a, "words")
	if err := errors.Join(a.Close(), a.Close(), b.Close()); err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(b); string(got) != "last words" || err != nil {
		t.Errorf("read %q, %v", got, err)
	}
	for _, c := range []net.Conn{a, b} {
		if _, err := c.Write([]byte("x")); err != ErrConnectionClosed || !errors.Is(err, net.ErrClosed) {
			t.Errorf("write: %v", err)
		}
	}
}

func TestCloseWriteEndsOneDirection(t *testing.T) {
	a, b := pair()
	a.(interface{ CloseWrite() error }).CloseWrite()
	if _, err := b.Read(make([]byte, 1)); err != io.EOF {
		t.Errorf("read: %v", err)
	}
	io.WriteString(b, "x")
	if n, err := a.Read(make([]byte, 2)); n != 1 || err != nil {
		t.Errorf("the other way: %d, %v", n, err)
	}
}

func TestAWaitingReadFollowsItsMovingDeadline(t *testing.T) {
	for _, moved := range []time.Duration{2 * time.Second, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			a, _ := pair()
			start := time.Now()
			a.SetReadDeadline(start.Add(time.Minute))
			time.AfterFunc(time.Second, func() { a.SetReadDeadline(start.Add(moved)) })
			_, err := a.Read(make([]byte, 1))
			netErr, ok := err.(net.Error)
			if err != ErrTimeout || !ok || !netErr.Timeout() || !errors.Is(err, os.ErrDeadlineExceeded) {
				t.Errorf("error: %v", err)
			}
			if waited := time.Since(start); waited != moved {
				t.Errorf("waited %v, want %v", waited, moved)
			}
		})
	}
}

func TestLargeWritesDoNotInterleave(t *testing.T) {
	const size = maxBuffered + 100_000
	a, b := pair()
	var writers sync.WaitGroup
	for _, c := range []byte("xy") {
		writers.Go(func() { a.Write(bytes.Repeat([]byte{c}, size)) })
	}
	go func() { writers.Wait(); a.Close() }()
	got, _ := io.ReadAll(b)
	if len(got) != 2*size || bytes.Count(got[:size], got[:1]) != size {
		t.Errorf("%d bytes, mixed or missing", len(got))
	}
}

func TestRingAgreesWithABuffer(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	var r ring
	var want bytes.Buffer
	for range 20_000 {
		p := make([]byte, random.Uint64()%400)
		if random.Uint64()%2 == 0 {
			_, _ = random.Read(p)
			r.add(p)
			want.Write(p)
		} else if n := r.take(p); !bytes.Equal(p[:n], want.Next(len(p))) {
			t.Fatal("bytes differ")
		}
	}
}

func TestDialWaitsForAcceptAndCarriesAddresses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ln := NewInmemoryListener()
		ln.SetLocalAddr(&net.TCPAddr{Port: 80})
		dialed := make(chan net.Conn, 1)
		go func() {
			c, _ := ln.DialWithLocalAddr(&net.TCPAddr{Port: 7})
			dialed <- c
		}()
		if synctest.Wait(); len(dialed) > 0 {
			t.Fatal("Dial returned before Accept")
		}
		server, _ := ln.Accept()
		client := <-dialed
		got := fmt.Sprint(client.LocalAddr(), client.RemoteAddr(), server.LocalAddr(), server.RemoteAddr())
		if got != ":7 :80 :80 :7" {
			t.Errorf("addresses: %s", got)
		}
	})
}

func TestClosingAListenerReleasesWhoeverWaits(t *testing.T) {
	for _, call := range []func(*InmemoryListener) (net.Conn, error){(*InmemoryListener).Accept, (*InmemoryListener).Dial} {
		synctest.Test(t, func(t *testing.T) {
			ln := NewInmemoryListener()
			time.AfterFunc(time.Second, func() { ln.Close() })
			_, waiting := call(ln)
			_, later := call(ln)
			for _, err := range []error{waiting, later, ln.Close()} {
				if err != ErrInmemoryListenerClosed || !errors.Is(err, net.ErrClosed) {
					t.Errorf("error: %v", err)
				}
			}
		})
	}
}

// echoing returns a function that makes one round trip.
func echoing(tb testing.TB) func() {
	a, b := pair()
	tb.Cleanup(func() { a.Close() })
	go io.Copy(b, b)
	buf := make([]byte, 200)
	return func() {
		a.SetDeadline(time.Now().Add(time.Minute))
		a.Write(buf)
		if _, err := io.ReadFull(a, buf); err != nil {
			tb.Fatal(err)
		}
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	trip := echoing(b)
	for b.Loop() {
		trip()
	}
}

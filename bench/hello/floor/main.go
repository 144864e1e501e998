//go:build linux

// Command floor is the least that a Go server can do per request: it finds the end
// of each request and sends a canned response. It parses nothing and is no HTTP server.
// It marks the limit for benchmarks, and shows the engine's hand-off at work:
// /sleep blocks for 100 ms and doesn't stall the loop.
package main

import (
	"bytes"
	"log"
	"net"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"github.com/brisk/brisk/bench/workload"
)

const response = "HTTP/1.1 200 OK\r\nServer: " + workload.ServerName + "\r\nDate: Thu, 01 Jan 2026 00:00:00 GMT\r\n" +
	"Content-Type: " + workload.TextType + "\r\nContent-Length: 13\r\n\r\n" + workload.Hello

func handle(request, out []byte) []byte {
	if bytes.HasPrefix(request, []byte("GET /sleep")) {
		time.Sleep(workload.SleepTime)
	}
	return append(out, response...)
}

// wakeups counts, per descriptor, the events that its owner has yet to look at.
// Whoever raises a count from zero owns the connection until it is zero again.
var wakeups [1 << 16]atomic.Int32

// buffers belong to a goroutine, not to a loop: a blocked handler keeps its own.
type buffers struct{ in, out []byte }

var pool = sync.Pool{New: func() any { return &buffers{in: make([]byte, 16<<10)} }}

// A loop is a role that one goroutine holds at a time.
type loop struct {
	fd     int
	poller syscall.RawConn // fd as Go's netpoller sees it: waiting parks no thread
	events [256]syscall.EpollEvent
	ready  []syscall.EpollEvent

	turn  atomic.Uint64 // odd while the holder is inside a handler
	armed atomic.Bool   // the standby is runnable
	wake  chan struct{}
}

func (l *loop) run() {
	b := pool.Get().(*buffers)
	defer pool.Put(b)
	for held := true; held; {
		if len(l.ready) == 0 {
			l.poll()
		}
		fd, reads := int(l.ready[0].Fd), int32(1)
		if l.ready[0].Events&syscall.EPOLLRDHUP != 0 {
			reads++ // the last bytes, then the end: no further event will come
		}
		l.ready = l.ready[1:]
		if wakeups[fd].Add(reads) > reads {
			continue
		}
		for seen := int32(1); seen > 0; seen = wakeups[fd].Add(-seen) {
			if !l.serve(fd, b, &held) {
				syscall.Close(fd) // its count stays above zero, so late events find an owner
				break
			}
		}
	}
}

func (l *loop) poll() {
	err := l.poller.Read(func(uintptr) bool {
		n, _, errno := syscall.RawSyscall6(syscall.SYS_EPOLL_PWAIT, uintptr(l.fd), uintptr(unsafe.Pointer(&l.events)), uintptr(len(l.events)), 0, 0, 0)
		if errno == 0 {
			l.ready = l.events[:n]
		}
		return len(l.ready) > 0
	})
	check(err)
}

// serve answers what has arrived on fd with one read and one write, and reports whether fd stays open.
func (l *loop) serve(fd int, b *buffers, held *bool) bool {
	n, _, errno := syscall.RawSyscall6(syscall.SYS_RECVFROM, uintptr(fd), uintptr(unsafe.Pointer(&b.in[0])), uintptr(len(b.in)), 0, 0, 0)
	if errno != 0 || n == 0 {
		return errno == syscall.EAGAIN
	}
	b.out = b.out[:0]
	for in := b.in[:n]; ; {
		request, rest, ok := bytes.Cut(in, []byte("\r\n\r\n"))
		if !ok {
			break
		}
		in = rest
		if !*held {
			b.out = handle(request, b.out)
			continue
		}
		turn := l.turn.Add(1)
		if !l.armed.Load() {
			l.armed.Store(true)
			l.wake <- struct{}{}
		}
		b.out = handle(request, b.out)
		*held = l.turn.CompareAndSwap(turn, turn+1)
	}
	_, _, errno = syscall.RawSyscall6(syscall.SYS_SENDTO, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(b.out))), uintptr(len(b.out)), syscall.MSG_NOSIGNAL, 0, 0)
	return errno == 0
}

// standby runs when the scheduler has room: at once if the holder blocks, on preemption if it
// computes. If it finds the holder inside a handler, it gives the loop to a new goroutine.
func (l *loop) standby() {
	for range l.wake {
		l.armed.Store(false)
		if turn := l.turn.Load(); turn%2 == 1 && l.turn.CompareAndSwap(turn, turn+1) {
			go l.run()
		}
	}
}

func newLoop() *loop {
	fd, err := syscall.EpollCreate1(syscall.EPOLL_CLOEXEC)
	check(err)
	check(syscall.SetNonblock(fd, true))
	poller, err := os.NewFile(uintptr(fd), "epoll").SyscallConn()
	check(err)
	l := &loop{fd: fd, poller: poller, wake: make(chan struct{}, 4)}
	go l.standby()
	go l.run()
	return l
}

func main() { workload.Main(accept) }

func accept() error {
	ln := workload.Listen()
	loops := make([]*loop, runtime.GOMAXPROCS(0))
	for i := range loops {
		loops[i] = newLoop()
	}
	for i := 0; ; i++ {
		conn, err := ln.Accept()
		if err != nil {
			return err
		}
		raw, err := conn.(*net.TCPConn).SyscallConn()
		check(err)
		check(raw.Control(func(socket uintptr) {
			fd, _, errno := syscall.Syscall(syscall.SYS_FCNTL, socket, syscall.F_DUPFD_CLOEXEC, 0)
			if errno != 0 {
				log.Fatal(errno)
			}
			wakeups[fd].Store(0)
			const edgeTriggered = 1 << 31
			event := syscall.EpollEvent{Events: syscall.EPOLLIN | syscall.EPOLLRDHUP | edgeTriggered, Fd: int32(fd)}
			check(syscall.EpollCtl(loops[i%len(loops)].fd, syscall.EPOLL_CTL_ADD, int(fd), &event))
		}))
		conn.Close()
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

//go:build linux

package workload

import (
	"bytes"
	"io"
	"log"
	"net"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

var (
	perConn = Flags.Int("requests", 1, "in memory: requests on each connection")
	clients = Flags.Int("clients", 1, "in memory: connections that are open at once")
	fill    = Flags.Bool("fill", false, "in memory: a Read fills its buffer, and doesn't stop at the end of a request")
)

const memoryRequest = "GET /hello?name=world HTTP/1.1\r\nHost: example.com\r\nUser-Agent: bench/1.0\r\n" +
	"Accept: */*\r\nReferer: http://example.com/start\r\n\r\n"

// InMemory measures serve on canned connections. Serve returns when it has finished with the connection.
func InMemory(serve func(net.Conn) error) error {
	input := []byte(strings.Repeat(memoryRequest, *perConn))
	var written atomic.Int64
	var first bytes.Buffer
	check(serve(&cannedConn{unread: input, total: &written, record: &first}))
	connBytes, err := CheckResponses(&first, *perConn, []byte(Hello), "")
	if err != nil {
		return err
	}
	responseBytes := connBytes / *perConn

	var unanswered sync.WaitGroup
	unanswered.Add(*clients)
	for range *clients {
		go func() {
			c := &cannedConn{unread: input, total: &written, yield: *clients > 1, unanswered: &unanswered}
			for {
				check(serve(c))
				if c.written != connBytes {
					log.Fatalf("a connection got %d bytes, want %d", c.written, connBytes)
				}
				c.unread, c.written = input, 0
			}
		}()
	}
	unanswered.Wait() // now stacks and pools have grown for every client
	return Measure(func() float64 { return float64(written.Load()) / float64(responseBytes) }, responseBytes)
}

// A cannedConn hands over prepared requests and then ends, and counts what is written to it.
type cannedConn struct {
	unread  []byte
	yield   bool // let the other clients run, as waiting on a network would; else they would never overlap
	written int
	total   *atomic.Int64 // bytes written to all connections

	record     *bytes.Buffer   // if set, keeps what is written
	unanswered *sync.WaitGroup // if set, is told of the first write
}

func (c *cannedConn) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		return 0, io.EOF
	}
	if c.yield {
		runtime.Gosched()
	}
	available := c.unread
	if !*fill {
		available = available[:(len(available)-1)%len(memoryRequest)+1]
	}
	n := copy(p, available)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *cannedConn) Write(p []byte) (int, error) {
	if c.record != nil {
		c.record.Write(p)
	}
	if c.unanswered != nil {
		c.unanswered.Done()
		c.unanswered = nil
	}
	c.written += len(p)
	c.total.Add(int64(len(p)))
	return len(p), nil
}

var cannedAddr = &net.TCPAddr{IP: net.IP{127, 0, 0, 1}, Port: 1}

func (*cannedConn) Close() error                     { return nil }
func (*cannedConn) LocalAddr() net.Addr              { return cannedAddr }
func (*cannedConn) RemoteAddr() net.Addr             { return cannedAddr }
func (*cannedConn) SetDeadline(time.Time) error      { return nil }
func (*cannedConn) SetReadDeadline(time.Time) error  { return nil }
func (*cannedConn) SetWriteDeadline(time.Time) error { return nil }

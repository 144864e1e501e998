//go:build linux

// Command std opens connections, makes a request on each, prints "holding" and leaves them idle.
// At SIGUSR1 it makes another request on each, and succeeds if all of them answer.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/brisk/brisk/bench/workload"
	"golang.org/x/sys/unix"
)

const (
	patience = time.Minute
	atOnce   = 32
)

var (
	count     = workload.Flags.Int("connections", 1, "how many connections to hold")
	websocket = workload.Flags.Bool("websocket", false, "hold WebSockets of a live server, whose requests are commands")
	source    = workload.Flags.String("source", "127.0.0.1", "the address to connect from")
)

func main() { workload.Main(hold) }

func hold() error {
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGUSR1)
	dialer := net.Dialer{Timeout: patience, KeepAlive: -1, LocalAddr: &net.TCPAddr{IP: net.ParseIP(*source)}, Control: tune}
	conns := make([]net.Conn, *count)
	err := forEach(func(i int) (err error) {
		if conns[i], err = dialer.Dial("tcp4", *workload.Addr); err != nil {
			return err
		}
		return request(conns[i], true)
	})
	if err != nil {
		return fmt.Errorf("opening %w", err)
	}
	fmt.Println("holding")
	<-asked
	if err := forEach(func(i int) error { return request(conns[i], false) }); err != nil {
		return fmt.Errorf("checking %w", err)
	}
	return nil
}

// tune leaves the choice of a port to connect, which can use one port from many addresses,
// and makes the socket leave no TIME_WAIT behind for the next trial.
func tune(_, _ string, c syscall.RawConn) (err error) {
	closed := c.Control(func(fd uintptr) {
		err = errors.Join(unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_BIND_ADDRESS_NO_PORT, 1),
			unix.SetsockoptLinger(int(fd), unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}))
	})
	return errors.Join(closed, err)
}

// forEach calls do with the number of each connection, several at once, and returns one of the errors.
func forEach(do func(i int) error) error {
	failures := make(chan error, atOnce)
	var group sync.WaitGroup
	for first := range atOnce {
		group.Go(func() {
			for i := first; i < *count && len(failures) == 0; i += atOnce {
				if err := do(i); err != nil {
					failures <- fmt.Errorf("connection %d of %d from %s: %w", i+1, *count, *source, err)
				}
			}
		})
	}
	group.Wait()
	close(failures)
	return <-failures
}

func request(c net.Conn, first bool) error {
	c.SetDeadline(time.Now().Add(patience))
	defer c.SetDeadline(time.Time{}) // its timer would wake this process during the measurement
	if *websocket {
		return command(c, first)
	}
	if _, err := io.WriteString(c, "GET /hello HTTP/1.1\r\nHost: "+*workload.Addr+"\r\n\r\n"); err != nil {
		return err
	}
	_, err := workload.CheckResponses(c, 1, []byte(workload.Hello), "")
	return err
}

// command makes a WebSocket of c if it is new, and has the server answer on it.
func command(c net.Conn, first bool) error {
	in := bufio.NewReaderSize(c, 512)
	if first {
		if err := workload.Upgrade(c, in); err != nil {
			return err
		}
	}
	_, err := workload.Command(c, in, "0")
	return err
}

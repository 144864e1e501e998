//go:build linux

package workload

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// The flags of programs that are clients.
var (
	Backend     = Flags.String("backend", "127.0.0.1:8081", "as a client: the address to call")
	Callers     = Flags.Int("callers", 1, "as a client: goroutines that make calls")
	CallTimeout = Flags.Duration("timeout", 0, "as a client: the timeout of each call")
)

// URL returns what a client calls.
func URL() string {
	if *Transport == "tls" {
		return "https://" + *Backend + "/hello"
	}
	return "http://" + *Backend + "/hello"
}

// CheckAnswer ends the program unless a call was answered with Hello.
func CheckAnswer(status int, body []byte, err error) {
	if err == nil && (status != 200 || string(body) != Hello) {
		err = fmt.Errorf("wrong response: %d %.100q", status, string(body))
	}
	check(err)
}

// MeasureCalls has each of the callers repeat the function that newCall makes for it, and prints the Result.
func MeasureCalls(newCall func() func()) error {
	counts := make([]struct {
		atomic.Int64
		_ [56]byte
	}, *Callers)
	var warm sync.WaitGroup
	warm.Add(len(counts))
	for i := range counts {
		go func() {
			call := newCall()
			call()
			warm.Done()
			warm.Wait()
			for {
				call()
				counts[i].Add(1)
			}
		}()
	}
	warm.Wait()
	return Measure(func() (total float64) {
		for i := range counts {
			total += float64(counts[i].Load())
		}
		return total
	}, len(Hello))
}

const cannedResponse = "HTTP/1.1 200 OK\r\nServer: " + ServerName + "\r\nDate: Thu, 01 Jan 2026 00:00:00 GMT\r\n" +
	"Content-Type: " + TextType + "\r\nContent-Length: 13\r\n\r\n" + Hello

// A cannedServer is a connection that answers each request that is written to it. It is the same for every client.
type cannedServer struct {
	due    chan struct{} // a Read waits for a request, since net/http reads ahead on a goroutine of its own
	unread string
}

// DialCanned returns a connection with no server behind it, on which every request is answered with Hello.
func DialCanned(string) (net.Conn, error) { return &cannedServer{due: make(chan struct{}, 1)}, nil }

func (c *cannedServer) Write(p []byte) (int, error) {
	if bytes.HasSuffix(p, []byte("\r\n\r\n")) {
		c.due <- struct{}{}
	}
	return len(p), nil
}

func (c *cannedServer) Read(p []byte) (int, error) {
	if c.unread == "" {
		<-c.due
		c.unread = cannedResponse
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (*cannedServer) Close() error                     { return nil }
func (*cannedServer) LocalAddr() net.Addr              { return cannedAddr }
func (*cannedServer) RemoteAddr() net.Addr             { return cannedAddr }
func (*cannedServer) SetDeadline(time.Time) error      { return nil }
func (*cannedServer) SetReadDeadline(time.Time) error  { return nil }
func (*cannedServer) SetWriteDeadline(time.Time) error { return nil }

// ClientTLSConfig returns settings for a backend that has just made up its certificate.
func ClientTLSConfig() *tls.Config {
	return &tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS13}
}

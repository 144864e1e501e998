//go:build linux

// Command load keeps HTTP/3 requests in flight, as h2load does for HTTP/2, and prints how many were answered.
// Its requests are encoded in advance, so that it is no slower than the servers. A wrong response ends it.
package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/qpack"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/quicvarint"

	"github.com/brisk/brisk/bench/workload"
)

const connections, streams, paths = 32, 32, 1000

var length = workload.Flags.Duration("for", time.Second, "how long to send requests")

var (
	emptySettings = []byte{0, 4, 0}    // a control stream
	statusOK      = []byte{0, 0, 0xd9} // the start of a header
	lastFrame     = append([]byte{0, byte(len(workload.Hello))}, workload.Hello...)
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func encode(path string) []byte {
	var block bytes.Buffer
	encoder := qpack.NewEncoder(&block)
	for _, f := range [][2]string{{":method", "GET"}, {":scheme", "https"}, {":authority", *workload.Addr}, {":path", path}, {"user-agent", "bench load"}} {
		check(encoder.WriteField(qpack.HeaderField{Name: f[0], Value: f[1]}))
	}
	return append(quicvarint.Append([]byte{1}, uint64(block.Len())), block.Bytes()...)
}

func call(conn *quic.Conn, request []byte, response *bytes.Buffer) {
	stream, err := conn.OpenStreamSync(context.Background())
	check(err)
	_, err = stream.Write(request)
	check(err)
	check(stream.Close())
	response.Reset()
	_, err = io.Copy(response, stream)
	check(err)
	if got := response.Bytes(); !bytes.HasSuffix(got, lastFrame) || !bytes.Contains(got[:min(len(got), 6)], statusOK) {
		log.Fatalf("the server answered %q", got)
	}
}

func dial() *quic.Conn {
	// The server has just made up its certificate.
	conn, err := quic.DialAddr(context.Background(), *workload.Addr, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h3"}}, nil)
	check(err)
	control, err := conn.OpenUniStream()
	check(err)
	_, err = control.Write(emptySettings)
	check(err)
	return conn
}

func main() {
	debug.SetGCPercent(1000)
	workload.Main(func() error {
		var requests [paths][]byte
		for i := range requests {
			requests[i] = encode(fmt.Sprint("/hello/items/", i*7919))
		}
		var conns [connections]*quic.Conn
		for i := range conns {
			conns[i] = dial()
		}
		var sent atomic.Int64
		var callers sync.WaitGroup
		end := time.Now().Add(*length)
		for i := range connections * streams {
			callers.Go(func() {
				for response := new(bytes.Buffer); time.Now().Before(end); {
					call(conns[i%connections], requests[sent.Add(1)%paths], response)
				}
			})
		}
		callers.Wait()
		for _, conn := range conns {
			check(conn.CloseWithError(0x100, ""))
		}
		fmt.Println(sent.Load())
		return nil
	})
}

//go:build linux

package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// An upload sends a piece after each pause, which takes it about 3 s if the server keeps up.
const (
	uploadSize  = 3_900_000
	uploadPiece = 32 << 10
	uploadPause = 25 * time.Millisecond
	// settleTime is how long after the last upload the memory is measured again.
	settleTime = 12 * time.Second
)

// slowUploads is work that measures the most memory that uploads add, and the slowest small request meanwhile.
// An upload that ends with anything but 200, or 503 and Retry-After, fails the run.
type slowUploads struct{ http2 bool }

func (w slowUploads) measure(t *trial) (sample, error) {
	server, err := t.serve(t.serverCore)
	if err != nil {
		return nil, err
	}
	clients := make([]*http.Client, 21) // the last is for the small requests
	for i := range clients {
		transport := &http.Transport{Protocols: new(http.Protocols)}
		transport.Protocols.SetHTTP1(!w.http2)
		transport.Protocols.SetUnencryptedHTTP2(w.http2)
		defer transport.CloseIdleConnections()
		clients[i] = &http.Client{Transport: transport, Timeout: 3 * patience}
		if err := getHello(clients[i], t.addr); err != nil {
			return nil, err
		}
	}
	before, err := server.residentBytes()
	if err != nil {
		return nil, err
	}

	failures := make([]error, 200)
	if t.server == brisk {
		failures = make([]error, 2000)
	}
	var uploads sync.WaitGroup
	var complete, ended atomic.Int64
	for i := range failures {
		uploads.Go(func() {
			defer ended.Add(1)
			time.Sleep(time.Duration(i) * time.Second / time.Duration(len(failures)))
			resp, err := w.upload(clients[i%20], t.addr)
			switch {
			case err != nil:
				failures[i] = err
			case resp.StatusCode == http.StatusOK:
				complete.Add(1)
			case resp.StatusCode != http.StatusServiceUnavailable || resp.Header.Get("Retry-After") == "":
				failures[i] = fmt.Errorf("an upload got %s", resp.Status)
			}
		})
	}
	var latencies []float64
	for ; err == nil && int(ended.Load()) < len(failures); time.Sleep(20 * time.Millisecond) {
		start := time.Now()
		err = getHello(clients[20], t.addr)
		latencies = append(latencies, time.Since(start).Seconds()*1e3)
	}
	uploads.Wait()

	var peak int
	if err = errors.Join(err, cmp.Or(failures...), scanProc(server.cmd.Process.Pid, "status", "VmHWM: %d", &peak), t.sleep(settleTime)); err != nil {
		return nil, err
	}
	after, err := server.residentBytes()
	return sample{
		megabytes: float64(peak<<10-before) / (1 << 20), megabytesAfter: float64(after-before) / (1 << 20),
		slowest: slices.Max(latencies), completed: float64(complete.Load()),
	}, err
}

func getHello(client *http.Client, addr string) error {
	resp, err := client.Get("http://" + addr + "/hello")
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if _, err = io.Copy(io.Discard, resp.Body); resp.StatusCode != http.StatusOK {
		return fmt.Errorf("a small request got %s", resp.Status)
	}
	return err
}

// upload returns a response whose body is closed.
func (w slowUploads) upload(client *http.Client, addr string) (resp *http.Response, err error) {
	req, err := http.NewRequest(http.MethodPost, "http://"+addr+"/upload", io.LimitReader(slowZeros{}, uploadSize))
	if err != nil {
		return nil, err
	}
	if req.ContentLength = uploadSize; w.http2 {
		if resp, err = client.Do(req); err == nil {
			resp.Body.Close()
		}
		return resp, err
	}
	// net/http's client may report a failed write in place of the answer that came before it.
	c, err := net.DialTimeout("tcp4", addr, patience)
	if err != nil {
		return nil, err
	}
	defer closeAll([]net.Conn{c})
	c.SetDeadline(time.Now().Add(3 * patience))
	_ = c.(*net.TCPConn).SetWriteBuffer(2 * uploadPiece) // only spares the machine gigabytes of socket buffers
	go func() { _ = req.Write(c) }()                     // the answer says how it went
	return http.ReadResponse(bufio.NewReader(c), req)
}

type slowZeros struct{}

func (slowZeros) Read(p []byte) (int, error) {
	p = p[:min(len(p), uploadPiece)]
	time.Sleep(uploadPause * time.Duration(len(p)) / uploadPiece)
	clear(p)
	return len(p), nil
}

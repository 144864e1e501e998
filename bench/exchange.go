//go:build linux

package main

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/brisk/brisk/bench/workload"
)

// patience limits every wait for a server.
const patience = 20 * time.Second

// An exchange is a request and the body that must come back.
type exchange struct {
	path     string
	host     string // by default the server's address
	headers  string // lines besides Host
	body     []byte // makes it a POST
	method   string // in place of that POST
	bodyType string // by default application/octet-stream
	pipeline int    // how many to send at once; 0 means 1
	tls      bool
	coding   string // the content coding to ask for and to expect
	want     []byte
}

var hello = exchange{path: "/hello", want: []byte(workload.Hello)}

func (e exchange) depth() int { return max(1, e.pipeline) }

// batch returns the bytes that are sent at once.
func (e exchange) batch(addr string) []byte {
	method, headers := "GET", e.headers
	if e.body != nil {
		method = cmp.Or(e.method, "POST")
		headers += fmt.Sprintf("Content-Type: %s\r\nContent-Length: %d\r\n", cmp.Or(e.bodyType, "application/octet-stream"), len(e.body))
	}
	if e.coding != "" {
		headers += "Accept-Encoding: " + e.coding + "\r\n"
	}
	return bytes.Repeat(fmt.Appendf(nil, "%s %s HTTP/1.1\r\nHost: %s\r\n%s\r\n%s", method, e.path, cmp.Or(e.host, addr), headers, e.body), e.depth())
}

// on makes the exchange on c, checks the response, and returns its size.
func (e exchange) on(c net.Conn) (int, error) {
	c.SetDeadline(time.Now().Add(patience))
	if _, err := c.Write(e.batch(c.RemoteAddr().String())); err != nil {
		return 0, err
	}
	size, err := workload.CheckResponses(c, e.depth(), e.want, e.coding)
	return size / e.depth(), err
}

// get fetches a path on a connection of its own, for a caller that needs more than a check of the body.
func get(addr, path string) (*http.Response, []byte, error) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience}
	resp, err := client.Get("http://" + addr + path)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, nil, fmt.Errorf("%s: status %d", path, resp.StatusCode)
	}
	body, err := io.ReadAll(resp.Body)
	return resp, body, err
}

// probe makes the exchange on a connection of its own.
func (e exchange) probe(addr string) (int, error) {
	c, err := net.DialTimeout("tcp4", addr, patience)
	if err != nil {
		return 0, err
	}
	defer c.Close()
	if e.tls {
		c = secured(c)
	}
	return e.on(c)
}

// secured adds TLS. It checks no certificate, since the server has just made up its own.
func secured(c net.Conn, curves ...tls.CurveID) net.Conn {
	return tls.Client(c, &tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS13, CurvePreferences: curves})
}

//go:build linux

package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/brisk/brisk/bench/workload"
)

// http2Rows come in two kinds, since h2o has no directive for a fixed reply and hyper serves no files.
// The allocation bound leaves room for what a run's 32 connections and handshakes take.
var http2Rows = []row{
	{
		name: "h2c", title: "HTTP/2 in cleartext, a fixed reply, 32 connections × 32 streams",
		program: "streams", servers: []string{brisk, hyper, nginx, nethttp}, work: streamLoad{},
		targets: []target{atLeast(perCPUSecond, 15, nethttp), atLeast(perCPUSecond, 1, bestPeer), atMost(allocations, 0.01, "")},
	},
	{
		name: "h2", title: "HTTP/2 over TLS 1.3, a fixed reply, 32 connections × 32 streams",
		program: "streams", args: []string{"-transport", "tls"}, servers: []string{brisk, hyper, nginx, nethttp}, work: streamLoad{tls: true},
		targets: []target{atLeast(perCPUSecond, 10, nethttp), atLeast(perCPUSecond, 1, bestPeer)},
	},
	{
		name: "h2c-file", title: "HTTP/2 in cleartext, a file of 13 bytes, 32 connections × 32 streams",
		program: "streams", args: []string{"-files"}, servers: []string{brisk, h2o, nginx, nethttp}, work: streamLoad{file: true},
		targets: []target{atLeast(perCPUSecond, 1, bestPeer)},
	},
	{
		name: "h2-file", title: "HTTP/2 over TLS 1.3, a file of 13 bytes, 32 connections × 32 streams",
		program: "streams", args: []string{"-files", "-transport", "tls"}, servers: []string{brisk, h2o, nginx, nethttp}, work: streamLoad{file: true, tls: true},
		targets: []target{atLeast(perCPUSecond, 1, bestPeer)},
	},
}

// helloFile is one of staticFiles.
const helloFile = "hello.txt"

// distinctPaths is more than a header table holds, so every request's path must be decoded.
const distinctPaths = 1000

// streamLoad is work that h2load puts on a server. The server's CPU time includes opening the connections.
type streamLoad struct {
	tls     bool
	file    bool   // asks for helloFile, with distinct queries
	headers string // lines to add to each request
	answer  string // the body of every response; by default workload.Hello
}

func (l streamLoad) measure(t *trial) (sample, error) {
	server, err := t.serve(t.serverCore)
	if err != nil {
		return nil, err
	}
	prefix := "/hello/items/"
	if l.file {
		prefix = "/" + helloFile + "?v="
	}
	var urls []byte
	for i := range distinctPaths {
		urls = fmt.Appendf(urls, "%s%s%d\n", l.origin(t), prefix, i*7919)
	}
	if err := os.WriteFile(filepath.Join(t.dir, "urls"), urls, 0o644); err != nil {
		return nil, err
	}
	if body, err := l.get(t, prefix+"1"); err != nil || body != cmp.Or(l.answer, workload.Hello) {
		return nil, errors.Join(err, fmt.Errorf("the server answered %.100q", body))
	}
	return l.measureRuns(t, server, l.runH2load)
}

// measureRuns warms the server up with run, and then measures a second run. It asks for the allocations over HTTP/2.
func (l streamLoad) measureRuns(t *trial, server *process, run func(*trial, time.Duration) (requests float64, err error)) (sample, error) {
	if _, err := run(t, warmUp); err != nil {
		return nil, err
	}
	family := server.family()
	allocatedBefore, err1 := l.allocated(t)
	cpuBefore, err2 := cpuTime(family)
	requests, err3 := run(t, *duration)
	cpu, err4 := cpuTime(family)
	allocated, err5 := l.allocated(t)
	s := sample{perSecond: requests / duration.Seconds(), perCPUSecond: requests / (cpu - cpuBefore).Seconds()}
	if err3 == nil {
		load := t.processes[len(t.processes)-1].cmd.ProcessState // run has started it, and seen it end
		s[serverBusy], s[loadBusy] = percentOf(cpu-cpuBefore, *duration), percentOf(load.UserTime()+load.SystemTime(), *duration)
	}
	if inGo(t.server) {
		s[allocations] = (allocated - allocatedBefore) / requests
	}
	return s, errors.Join(err1, err2, err3, err4, err5)
}

func (l streamLoad) origin(t *trial) string {
	if l.tls {
		return "https://" + t.addr
	}
	return "http://" + t.addr
}

var h2loadReport = regexp.MustCompile(`(?s) (\d+) succeeded, 0 failed, 0 errored, 0 timeout\s+status codes: \d+ 2xx, 0 3xx, 0 4xx, 0 5xx.* \((\d+)\) data`)

// runH2load returns how many requests were answered, if none failed and their bodies add up.
func (l streamLoad) runH2load(t *trial, length time.Duration) (float64, error) {
	const connections, streams = 32, 32
	args := []string{"-c", strconv.Itoa(connections), "-m", strconv.Itoa(streams),
		"-D", fmt.Sprint(length.Milliseconds(), "ms"), "-i", filepath.Join(t.dir, "urls"), "--tls13-ciphers", "TLS_AES_128_GCM_SHA256"}
	for line := range strings.Lines(l.headers) {
		args = append(args, "-H", strings.TrimSpace(line))
	}
	h2load, err := t.start(t.loadCore, nil, t.h2load, args...)
	if err != nil {
		return 0, err
	}
	if err := t.awaitEnd(h2load, length+patience); err != nil {
		return 0, err
	}
	var requests, bytes float64
	if found := h2loadReport.FindStringSubmatch(h2load.output()); found != nil {
		_, err = fmt.Sscan(found[1]+" "+found[2], &requests, &bytes)
	}
	if bodies := bytes / float64(len(cmp.Or(l.answer, workload.Hello))); err != nil || requests == 0 || bodies < requests || bodies > requests+connections*streams {
		return 0, errors.New("h2load saw errors, or bodies of the wrong size")
	}
	return requests, nil
}

// allocated asks one of the Go programs how many allocations it has made.
func (l streamLoad) allocated(t *trial) (float64, error) {
	if !inGo(t.server) {
		return 0, nil
	}
	text, err := l.get(t, "/allocations")
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(text, 64)
}

func (l streamLoad) get(t *trial, path string) (string, error) {
	// The server has just made up its certificate.
	transport := &http.Transport{Protocols: new(http.Protocols), TLSClientConfig: &tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS13}}
	transport.Protocols.SetHTTP2(true)
	transport.Protocols.SetUnencryptedHTTP2(true)
	defer transport.CloseIdleConnections()
	resp, err := (&http.Client{Transport: transport, Timeout: patience}).Get(l.origin(t) + path)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

// h2oConfig is one thread. Its one path leads straight to the file, for which it makes no ETag.
const h2oConfig = `num-threads: 1
server-name: bench
file.etag: OFF
listen: {host: %s, port: %s%s}
hosts: {default: {paths: {/%s: {file.file: %q}}}}
`

// startPeer starts hyper, nginx or h2o for this work.
func (l streamLoad) startPeer(t *trial, cores, files string) (*process, error) {
	certificate, key := workload.Certificate()
	pem := filepath.Join(t.dir, "tls.pem")
	if err := os.WriteFile(pem, append(certificate, key...), 0o600); err != nil {
		return nil, err
	}
	if t.server == hyper && l.tls {
		return t.start(cores, nil, t.rust[hyper], t.addr, pem)
	} else if t.server == hyper {
		return t.start(cores, nil, t.rust[hyper], t.addr)
	}
	if t.server == nginx {
		site := "http2;"
		if l.tls {
			site = fmt.Sprintf("http2 ssl; ssl_protocols TLSv1.3; ssl_certificate %q; ssl_certificate_key %[1]q;", pem)
		}
		if l.file { // without sendfile, nginx sends many small responses in one write
			return t.startNginx(cores, fmt.Sprintf("%s sendfile off; etag off; root %q;", site, files))
		}
		return t.startNginx(cores, fmt.Sprintf("%s default_type %q; return 200 %q;", site, workload.TextType, workload.Hello))
	}
	var ssl string
	if l.tls {
		ssl = fmt.Sprintf(", ssl: {certificate-file: %q, key-file: %[1]q, ocsp-update-interval: 0}", pem)
	}
	host, port, _ := net.SplitHostPort(t.addr)
	config := filepath.Join(t.dir, "h2o.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, h2oConfig, host, port, ssl, helloFile, filepath.Join(files, helloFile)), 0o644); err != nil {
		return nil, err
	}
	return t.start(cores, nil, t.h2o, "-c", config)
}

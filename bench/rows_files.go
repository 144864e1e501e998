//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// fileRows serve a folder as an operator would.
var fileRows = []row{
	{
		name: "serve4k", title: "a 4 KB file from brisk serve, 512 connections",
		program: command, servers: []string{brisk, nginx}, sizesDiffer: true,
		work:    siteLoad{load: load{exchange: exchange{path: "/4k.bin", want: staticFiles["4k.bin"]}, connections: 512}},
		targets: []target{atLeast(perCPUSecond, 1, nginx)},
	},
	{
		name: "file404", title: "another missing file each time from brisk serve, 512 connections",
		program: command, servers: []string{brisk, nginx}, sizesDiffer: true,
		work: siteLoad{
			missing: true, nginx: "log_not_found off; open_file_cache off; tcp_nopush off;",
			load: load{exchange: exchange{path: "/missing-" + serialNumber}, connections: 512},
		},
		targets: []target{atLeast(perCPUSecond, 1, nginx)},
	},
	{
		name: "listing", title: "a folder of 50,000 files listed anew; net/http gives no sizes or times",
		program: "content", servers: libraries, sizesDiffer: true,
		work:    listing{files: 50_000},
		targets: []target{atLeast(perCPUSecond, 0.5, nethttp)},
	},
}

// serialNumber is what wrk.lua replaces with other digits in each request.
const serialNumber = "NNNNNNNNNNNN"

// siteLoad is load on a folder whose servers need settings of their own.
type siteLoad struct {
	load
	nginx   string // directives for its server block
	missing bool   // every answer is a 404
}

func (l siteLoad) start(t *trial, cores, files string) (*process, error) {
	deployed := time.Now().Add(-time.Hour)
	if err := os.Chtimes(files, deployed, deployed); err != nil {
		return nil, err
	}
	if t.server == nginx {
		return t.startNginx(cores, fmt.Sprintf("; root %q; %s", files, l.nginx))
	}
	if t.server != brisk || t.row.program != command {
		return t.startProgram(cores, "-addr", t.addr, "-dir", files)
	}
	return t.start(cores, nil, t.binary(command, brisk), "serve", "-addr", t.addr, files)
}

func (l siteLoad) measure(t *trial) (s sample, err error) {
	if !l.missing {
		return l.load.measure(t)
	}
	server, err := t.serve(t.serverCore)
	if err != nil {
		return nil, err
	}
	size, err := l.probeMissing(t.addr)
	if err != nil {
		return nil, err
	}
	report, err := l.runWrk(t, t.loadCore, func(wrk *process) (err error) {
		s, err = l.window(t, server, wrk)
		return err
	})
	if err != nil {
		return nil, err
	}
	if report.Status != report.Requests {
		return nil, fmt.Errorf("only %d of %d requests were refused", report.Status, report.Requests)
	}
	report.Status, s[responseBytes] = 0, float64(size)
	return s, report.check(size, l.connections)
}

// probeMissing checks that the answer is a 404, and returns its size.
func (l siteLoad) probeMissing(addr string) (int, error) {
	c, err := net.DialTimeout("tcp4", addr, patience)
	if err != nil {
		return 0, err
	}
	defer c.Close()
	c.SetDeadline(time.Now().Add(patience))
	if _, err := c.Write(l.batch(addr)); err != nil {
		return 0, err
	}
	var wire bytes.Buffer
	resp, err := http.ReadResponse(bufio.NewReader(io.TeeReader(c, &wire)), nil)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, resp.Body); err != nil || resp.StatusCode != http.StatusNotFound {
		return 0, errors.Join(err, fmt.Errorf("wrong response: %.300q", wire.Bytes()))
	}
	return wire.Len(), nil
}

// listing is work that asks for the list of a large folder, one request at a time.
type listing struct{ files int }

func (l listing) measure(t *trial) (sample, error) {
	dir, err := l.folder(t)
	if err != nil {
		return nil, err
	}
	t.row.args = []string{"-dir", dir}
	server, err := t.serve(t.serverCore)
	if err != nil {
		return nil, err
	}
	size, err := l.fetch(t.addr)
	before, cpuErr := cpuTime(server.family())
	start, requests := time.Now(), 0.0
	for err = errors.Join(err, cpuErr); err == nil && (requests < 3 || time.Since(start) < *duration); requests++ {
		_, err = l.fetch(t.addr)
	}
	after, cpuErr := cpuTime(server.family())
	s := sample{perSecond: requests / time.Since(start).Seconds(), perCPUSecond: requests / (after - before).Seconds(), responseBytes: float64(size)}
	return s, errors.Join(err, cpuErr)
}

// folder returns a root whose folder "list" has the files. It is kept for later runs, since making it takes seconds.
func (l listing) folder(t *trial) (string, error) {
	root := filepath.Join(t.cache, fmt.Sprint("listing-", l.files))
	name := func(i int) string { return filepath.Join(root, "list", fmt.Sprintf("file-%06d.txt", i)) }
	if _, err := os.Stat(name(l.files - 1)); err == nil {
		return root, nil
	}
	err := os.MkdirAll(filepath.Dir(name(0)), 0o755)
	for i := 0; i < l.files && err == nil; i++ {
		err = os.WriteFile(name(i), nil, 0o644)
	}
	return root, err
}

func (l listing) fetch(addr string) (size int, err error) {
	_, page, err := get(addr, "/list/")
	if n := bytes.Count(page, []byte(".txt</a>")); err == nil && n != l.files {
		err = fmt.Errorf("%d of %d files are listed", n, l.files)
	}
	return len(page), err
}

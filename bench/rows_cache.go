//go:build linux

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
)

var cacheRows = []row{{
	name: "cache4k", title: "a 4 KB cache hit, 256 connections",
	program: "cached", servers: []string{brisk, nginx, varnish}, sizesDiffer: true,
	work:    cacheHits{load{exchange: exchange{path: "/4k.bin", want: staticFiles["4k.bin"]}, connections: 256}},
	targets: []target{atLeast(perCPUSecond, 1.3, bestPeer), noAllocations},
}}

// nginxCache reads the cached file, which nginxConfig keeps open, into one buffer. sendfile is no faster at this size.
const (
	nginxCacheZone = `proxy_cache_path cache keys_zone=bench:1m use_temp_path=off;`
	nginxCache     = `; location / {
		sendfile off;
		tcp_nopush off;
		proxy_buffer_size 8k;
		proxy_buffers 8 8k;
		proxy_pass http://%s;
		proxy_cache bench;
	}`
)

// varnishConfig spares Varnish two fields, of which one changes in length.
const varnishConfig = `vcl 4.1;
backend origin { .host = "%s"; }
sub vcl_deliver { unset resp.http.X-Varnish; unset resp.http.Via; }
`

// varnishQuiet has the records that Varnish would log for a hit.
const varnishQuiet = "-Begin,-End,-Link,-Timestamp,-ReqStart,-ReqMethod,-ReqURL,-ReqProtocol,-ReqHeader,-ReqUnset,-ReqAcct,-Hit," +
	"-RespProtocol,-RespStatus,-RespReason,-RespHeader,-RespUnset,-VCL_call,-VCL_return,-Filters"

// cacheHits is a load on a caching proxy. Its origin runs in the driver, and must be asked only once.
type cacheHits struct{ load }

func (l cacheHits) measure(t *trial) (sample, error) {
	var calls atomic.Int32
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		w.Header().Set("Cache-Control", "max-age=86400")
		w.Header().Set("Age", "1000") // so that it keeps its number of digits
		w.Header().Set("Etag", `"4k"`)
		w.Header().Set("Content-Length", strconv.Itoa(len(l.want)))
		_, _ = w.Write(l.want) // the probe reports what fails to arrive
	}))
	defer origin.Close()
	t.backend = origin.Listener.Addr().String()
	server, err := t.serve(t.serverCore)
	if err != nil {
		return nil, err
	}
	if _, err := l.probe(t.addr); err != nil { // the miss
		return nil, err
	}
	s, err := l.measureRunning(t, server, t.loadCore)
	if err == nil && t.server == brisk {
		l.pipeline = 100 // so that what counting itself allocates is lost among the hits
		s[allocations], err = l.countAllocations(t, 3000)
		s[allocations] /= float64(l.pipeline)
	}
	if err == nil && calls.Load() != 1 {
		err = fmt.Errorf("the origin was asked %d times", calls.Load())
	}
	return s, err
}

func (cacheHits) start(t *trial, cores, _ string) (*process, error) {
	config := filepath.Join(t.dir, "config")
	switch t.server {
	case nginx:
		text := fmt.Appendf(nil, nginxConfig, nginxCacheZone, t.addr, fmt.Sprintf(nginxCache, t.backend))
		if err := os.WriteFile(config, text, 0o644); err != nil {
			return nil, err
		}
		return t.start(cores, nil, t.nginx, "-p", t.dir, "-c", config, "-e", "stderr")
	case varnish:
		if err := os.WriteFile(config, fmt.Appendf(nil, varnishConfig, t.backend), 0o644); err != nil {
			return nil, err
		}
		// One pool for the one core, a thread for each connection from the start, and no records in its log.
		return t.start(cores, nil, t.varnish, "-F", "-j", "none", "-T", "none", "-n", filepath.Join(t.dir, "varnish"), "-a", t.addr, "-f", config,
			"-s", "malloc,256M", "-p", "thread_pools=1", "-p", "thread_pool_min=300", "-p", "vsl_mask="+varnishQuiet)
	}
	return t.startProgram(cores, "-addr", t.addr, "-backend", t.backend)
}

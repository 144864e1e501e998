//go:build linux

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The servers, by the names that -servers takes.
const (
	brisk    = "brisk"
	fasthttp = "fasthttp"
	nethttp  = "nethttp"
	floor    = "floor"
	nginx    = "nginx"
	h2o      = "h2o"
	hertz    = "hertz"  // github.com/cloudwego/hertz
	fastws   = "fastws" // github.com/fasthttp/websocket, on fasthttp
	coder    = "coder"  // github.com/coder/websocket, on net/http

	gws        = "gws"        // github.com/lxzan/gws
	nbio       = "nbio"       // github.com/lesismal/nbio
	fastrouter = "fastrouter" // github.com/fasthttp/router, on fasthttp
	fiber      = "fiber"      // github.com/gofiber/fiber, on fasthttp
	bare       = "bare"       // the hello program on brisk, whatever the row's own

	quicgo  = "quicgo" // the http3.Server of github.com/quic-go/quic-go
	caddy   = "caddy"
	varnish = "varnish"
	briskH2 = "brisk-h2" // the program of an HTTP/3 row, called over HTTP/2

	lean  = "fasthttp-lean" // fasthttp with ReduceMemoryUsage
	actix = "actix"
	may   = "may"
	hyper = "hyper"
)

// bestPeer stands in a target for whichever peer does best in the row.
const bestPeer = "the best peer"

var (
	allServers = []string{brisk, fasthttp, lean, nethttp, hertz, actix, may, hyper, floor, nginx, h2o, fastws, coder, gws, nbio, fastrouter, fiber, bare, quicgo, caddy, varnish, briskH2}
	libraries  = []string{brisk, fasthttp, nethttp}
	withFloor  = []string{brisk, fasthttp, nethttp, floor}
	withLean   = []string{brisk, fasthttp, lean, nethttp}
	leaders    = []string{brisk, may, actix, nginx, fasthttp, hertz, nethttp}
)

var serverTitles = map[string]string{
	nethttp: "net/http", hertz: "Hertz", fiber: "Fiber", floor: "the floor", bare: "the bare handler",
	fastws: "fasthttp/websocket", coder: "coder/websocket", fastrouter: "fasthttp/router",
	quicgo: "quic-go", caddy: "Caddy", varnish: "Varnish", briskH2: "brisk over HTTP/2",
	lean: "lean fasthttp", actix: "actix-web", may: "may_minihttp",
}

// serverTitle is what a reader calls a server.
func serverTitle(server string) string { return cmp.Or(serverTitles[server], server) }

// isInstalled reports whether a server comes with the system, and is not built here.
func isInstalled(server string) bool {
	return server == nginx || server == h2o || server == caddy || server == varnish
}

// inGo reports whether a server is one of the Go programs here.
func inGo(server string) bool { return !isInstalled(server) && !isRust(server) }

func allRows() []row {
	return slices.Concat(socketRows, techEmpowerRows, ordersRows, fiberRows, standardRows, transportRows, http2Rows, http3Rows, contentRows, fileRows, websocketRows, liveRows, routerRows, apiRows, memoryRows(), clientRows(), proxyRows, gatewayRows, cacheRows, preforkRows(), overloadRows, scaleRows())
}

// A row is one kind of work, and what brisk must show at it.
type row struct {
	name, title string
	program     string   // the folder of the servers' source, and after a plus sign a build tag
	args        []string // the program's flags
	servers     []string
	work        work
	targets     []target
	sizesDiffer bool // the servers cannot be made to send responses of the same size
	maxRounds   int  // if positive, caps -rounds for a row that takes long
	unranked    bool // the servers do different work, so no ratio is drawn from it
}

// work is a way to load a server and measure it.
type work interface {
	measure(*trial) (sample, error)
}

// A metric is something measured, named by its unit.
type metric string

const (
	perSecond     metric = "req/s"
	perCPUSecond  metric = "req/CPU-s"
	p50           metric = "p50 ms"
	p99           metric = "p99 ms"
	allocations   metric = "allocs/req"
	residentBytes metric = "B/conn"
	kernelBytes   metric = "kernel B/conn"
	megabytes     metric = "MB"
	responseBytes metric = "B/response"
	nanoseconds   metric = "ns/op"
	serverBusy    metric = "% CPU"
	loadBusy      metric = "% CPU of load"

	megabytesAfter metric = "MB 12 s later"
	slowest        metric = "slowest GET ms"
	completed      metric = "uploads complete"
	ofCapacity     metric = "% of capacity"
	refusedAfter   metric = "refused 1 s later"
	skipped        metric = "% skipped"
)

var allMetrics = []metric{perSecond, perCPUSecond, serverBusy, loadBusy, p50, p99, allocations, megabytes, residentBytes, kernelBytes, responseBytes, nanoseconds,
	megabytesAfter, slowest, completed, ofCapacity, refusedAfter, skipped}

// A sample is one measurement of one server.
type sample map[metric]float64

func (s sample) String() string {
	var parts []string
	for _, m := range allMetrics {
		if value, ok := s[m]; ok {
			parts = append(parts, fmt.Sprintf("%9s %s", precise(value), m))
		}
	}
	return strings.Join(parts, " ")
}

// A target bounds one of brisk's metrics: as a multiple of a rival's, or without a rival as it stands.
type target struct {
	metric metric
	bound  float64
	rival  string
	upper  bool
}

func atLeast(m metric, bound float64, rival string) target { return target{m, bound, rival, false} }
func atMost(m metric, bound float64, rival string) target  { return target{m, bound, rival, true} }

var noSlower = []target{atLeast(perCPUSecond, 1, fasthttp)}

func (t target) metBy(value float64) bool {
	if t.upper {
		return value <= t.bound
	}
	return value >= t.bound
}

func (t target) String() string { return string(t.metric) + " " + t.limit() }

// limit is the target without its metric, as in "≥ 1.5× fasthttp".
func (t target) limit() string {
	text := fmt.Sprintf("≥ %g", t.bound)
	if t.upper {
		text = fmt.Sprintf("≤ %g", t.bound)
	}
	if t.rival != "" {
		text += "× " + serverTitle(t.rival)
	}
	return text
}

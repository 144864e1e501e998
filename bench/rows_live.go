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
	"strconv"
	"time"

	"github.com/brisk/brisk/bench/workload"
)

// idleLiveBytes is the most that an idle WebSocket or event stream may take.
const idleLiveBytes = 1536

var liveServers = []string{brisk, gws, nbio}

// liveRows are about connections that stay open: WebSockets with callbacks, event streams and the hub.
var liveRows = []row{
	{
		name: "live-echo", title: "WebSocket echo of 128 bytes with callbacks, 256 connections",
		program: "live", servers: liveServers,
		work:    echoes{connections: 256, countAllocations: true},
		targets: []target{atLeast(perCPUSecond, 1.2, gws), atLeast(perCPUSecond, 1.2, nbio), noAllocations},
	},
	{
		name: "live-burst", title: "bursts of 16 messages of 64 bytes to 5,000 WebSockets",
		program: "live", servers: liveServers,
		work:    broadcast{subscribers: 5000, burst: 16},
		targets: []target{atLeast(perCPUSecond, 5, gws)},
	},
	{
		name: "live-single", title: "single messages of 64 bytes to 5,000 WebSockets",
		program: "live", servers: liveServers,
		work:    broadcast{subscribers: 5000, burst: 1},
		targets: []target{atLeast(perCPUSecond, 1, gws)},
	},
	{
		name: "live-idle", title: "15,000 idle WebSockets, subscribed to a topic",
		program: "live", servers: liveServers,
		work:    idleSubscribers{15000, subscribeWebSocket},
		targets: []target{atMost(residentBytes, idleLiveBytes, "")},
	},
	{
		name: "live-idle-events", title: "15,000 idle event streams, subscribed to a topic",
		program: "live", servers: []string{brisk},
		work:    idleSubscribers{15000, subscribeEvents},
		targets: []target{atMost(residentBytes, idleLiveBytes, "")},
	},
	{
		name: "live150000", title: "150,000 WebSockets, 512 of them busy",
		program: "live", servers: liveServers,
		work:      liveCrowd{total: 150000, busy: 512, servers: scaleWorkers},
		targets:   []target{atMost(residentBytes, idleLiveBytes, ""), atLeast(perCPUSecond, 1, gws), atLeast(perCPUSecond, 1, nbio)},
		maxRounds: 2,
	},
}

// A livePeer is a connection to a live server.
type livePeer struct {
	net.Conn
	in *bufio.Reader
}

// dialLive returns a connection that is closed when the trial ends.
func (t *trial) dialLive(addr string, bufferSize int) (livePeer, error) {
	c, err := (&net.Dialer{Timeout: patience, KeepAlive: -1}).DialContext(t.ctx, "tcp4", addr)
	if err != nil {
		return livePeer{}, fmt.Errorf("after %d connections (ulimit -Hn must allow them): %w", len(t.conns), err)
	}
	t.conns = append(t.conns, c)
	c.SetDeadline(time.Now().Add(*duration + holderPatience))
	return livePeer{c, bufio.NewReaderSize(c, bufferSize)}, nil
}

func (t *trial) dialWebSocket(addr string) (livePeer, error) {
	p, err := t.dialLive(addr, 2<<10)
	if err != nil {
		return p, err
	}
	return p, workload.Upgrade(p, p.in)
}

func (p livePeer) command(text string) (float64, error) { return workload.Command(p, p.in, text) }

// A subscribeFunc opens a subscription, and returns what reads and checks its next message.
type subscribeFunc func(*trial) (receive func() error, err error)

func subscribeWebSocket(t *trial) (func() error, error) {
	p, err := t.dialWebSocket(t.addr)
	if err == nil {
		_, err = p.command(workload.Subscribe)
	}
	return func() error {
		message, err := workload.ReadText(p.in)
		if err == nil && !bytes.Equal(message, workload.News) {
			err = fmt.Errorf("a wrong message: %q", message)
		}
		return err
	}, err
}

func subscribeEvents(t *trial) (func() error, error) {
	p, err := t.dialLive(t.addr, 512)
	if err != nil {
		return nil, err
	}
	_, err1 := io.WriteString(p, "GET /events HTTP/1.1\r\nHost: bench\r\n\r\n")
	resp, err2 := http.ReadResponse(p.in, nil)
	return func() error {
		lines := bufio.NewScanner(resp.Body)
		for lines.Scan() {
			if lines.Text() == "data: "+string(workload.News) {
				return nil
			}
		}
		return errors.Join(errors.New("a stream ended without its event"), lines.Err())
	}, errors.Join(err1, err2)
}

// An audience is the subscribers of a live server, and a connection that has it publish.
type audience struct {
	control   livePeer
	receivers []func() error
}

func (a *audience) gather(t *trial, count int, subscribe subscribeFunc) error {
	for range count {
		receive, err := subscribe(t)
		if err != nil {
			return err
		}
		a.receivers = append(a.receivers, receive)
	}
	return nil
}

// hear has the server publish so many messages, and checks that every subscriber gets each.
func (a *audience) hear(burst int) error {
	if _, err := a.control.command(strconv.Itoa(burst)); err != nil {
		return err
	}
	for i, receive := range a.receivers {
		for range burst {
			if err := receive(); err != nil {
				return fmt.Errorf("subscriber %d: %w", i, err)
			}
		}
	}
	return nil
}

// broadcast is work that publishes a burst, waits until all subscribers have it, and starts again.
// A request is one message that one subscriber got.
type broadcast struct{ subscribers, burst int }

func (w broadcast) measure(t *trial) (sample, error) {
	server, err := t.serve(t.serverCore)
	if err != nil {
		return nil, err
	}
	return t.onLoadCore(func() (sample, error) {
		var a audience
		if a.control, err = t.dialWebSocket(t.addr); err != nil {
			return nil, err
		}
		if err := a.gather(t, w.subscribers, subscribeWebSocket); err != nil {
			return nil, err
		}
		return timeWork(server.family(), func(length time.Duration) (count float64, err error) {
			for end := time.Now().Add(length); err == nil && time.Now().Before(end); count += float64(w.subscribers * w.burst) {
				err = a.hear(w.burst)
			}
			return count, err
		})
	})
}

// idleSubscribers is work that measures the resident memory that a quiet subscriber adds, after a collection.
type idleSubscribers struct {
	count     int
	subscribe subscribeFunc
}

func (w idleSubscribers) measure(t *trial) (sample, error) {
	server, err := t.serve(t.serverCore)
	if err != nil {
		return nil, err
	}
	var a audience
	if a.control, err = t.dialWebSocket(t.addr); err != nil {
		return nil, err
	}
	before, err := collectedBytes(server, a.control)
	if err != nil {
		return nil, err
	}
	if err := a.gather(t, w.count, w.subscribe); err != nil {
		return nil, err
	}
	after, err := collectedBytes(server, a.control)
	// Closing connections must not pass for saving memory.
	return sample{residentBytes: float64(after-before) / float64(w.count)}, errors.Join(err, a.hear(1))
}

// collectedBytes returns a live server's resident memory after a collection.
func collectedBytes(server *process, control livePeer) (int, error) {
	if _, err := control.command(workload.Collect); err != nil {
		return 0, err
	}
	return server.residentBytes()
}

// liveCrowd is echoes on a few WebSockets while the others, up to total, are held idle by processes of their own.
// The limit on descriptors spreads them over several servers, which share a core.
type liveCrowd struct{ total, busy, servers int }

func (liveCrowd) backendRow() row { return crowd{}.backendRow() }

func (w liveCrowd) measure(t *trial) (sample, error) {
	var (
		servers  []*process
		controls []livePeer
		addrs    []string
		pids     []int
	)
	for range w.servers {
		server, err := t.serve(t.serverCore)
		if err != nil {
			return nil, err
		}
		control, err := t.dialWebSocket(t.addr)
		if err != nil {
			return nil, err
		}
		servers, controls, addrs, pids = append(servers, server), append(controls, control), append(addrs, t.addr), append(pids, server.family()...)
	}
	resident := func() (total int, err error) {
		for i, server := range servers {
			n, failure := collectedBytes(server, controls[i])
			total, err = total+n, errors.Join(err, failure)
		}
		return total, err
	}
	before, err := resident()
	if err != nil {
		return nil, err
	}
	holders, err := startHolders(t, addrs, w.total-w.busy, "-websocket")
	if err != nil {
		return nil, err
	}
	s, err := t.onLoadCore(func() (sample, error) { return echoes{connections: w.busy}.window(t, pids, addrs...) })
	if err != nil {
		return nil, err
	}
	after, err := resident()
	s[megabytes], s[residentBytes] = float64(after)/1e6, float64(after-before)/float64(w.total)
	return s, errors.Join(err, checkHolders(t, holders))
}

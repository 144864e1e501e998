package websocket

import (
	"bufio"
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/internal/engine"
	"github.com/brisk/brisk/internal/live"
)

// A fakeEngine parks a connection that is in memory, so that a fake clock can run its timeouts.
type fakeEngine struct {
	engine.Conn
	nc       net.Conn
	in       *bufio.Reader
	polling  bool
	arrivals bool // Park has seen input or an error
}

func (e *fakeEngine) Close() error          { return e.nc.Close() }
func (e *fakeEngine) SetPolling(on bool)    { e.polling = on }
func (e *fakeEngine) Receive([]byte) int    { return 0 }
func (e *fakeEngine) CloseWrite() error     { return nil }
func (e *fakeEngine) TryWrite(p []byte) int { e.nc.Write(p); return len(p) }

func (e *fakeEngine) WakeAfter(d time.Duration) {
	if e.nc.SetReadDeadline(time.Time{}); d > 0 {
		e.nc.SetReadDeadline(time.Now().Add(d))
	}
}

func (e *fakeEngine) Park() bool {
	_, _ = e.in.Peek(1) // the next read has the same error
	e.arrivals = true
	return false
}

func (e *fakeEngine) Read(p []byte) (int, error) {
	if e.polling && !e.arrivals {
		return 0, engine.ErrWouldBlock
	}
	e.arrivals = false
	return e.in.Read(p)
}

type fakeDeadlines struct{ script }

func (fakeDeadlines) SetReadDeadline(time.Time) error { return nil }

// serveParked runs the loop of a parked connection until that closes, and returns why.
func serveParked(nc net.Conn, s settings, events Events) error {
	e := &fakeEngine{nc: nc, in: bufio.NewReader(nc)}
	p := newParkedConn(live.Socket{Engine: e, Net: e, Plain: true}, s, events)
	p.expectMessage()
	p.serve()
	return p.conn.closed()
}

func TestParkedTimeouts(t *testing.T) {
	const ping = "\x89\x00"
	for name, test := range map[string]struct {
		settings settings
		sent     string
		limit    time.Duration
		pings    int
	}{
		"silence":                  {settings{}, "", silenceLimit, 10},
		"silence after a message":  {settings{}, masked(0x81, "a"), silenceLimit, 10},
		"silence after a fragment": {settings{}, masked(0x01, "a"), silenceLimit, 10},
		"half a header":            {settings{}, "\x81", stallLimit, 0},
		"half a frame":             {settings{}, masked(0x81, "abc")[:7], stallLimit, 0},
		"ReadTimeout":              {settings{readTimeout: time.Hour}, masked(0x8a, ""), time.Hour, 0},
		"ReadTimeout in a frame":   {settings{readTimeout: time.Hour}, "\x81", time.Hour, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				near, far := pipe()
				io.WriteString(far, test.sent)
				got := make(chan []byte)
				go func() { all, _ := io.ReadAll(far); got <- all }()
				takes(t, test.limit, test.limit, func() {
					is(t, serveParked(near, test.settings, Events{OnMessage: func(*Conn, MessageType, []byte) {}}), os.ErrDeadlineExceeded)
				})
				equal(t, "pings", bytes.Count(<-got, []byte(ping)), test.pings)
			})
		})
	}
}

func TestParkedConnOutlastsItsTimeouts(t *testing.T) {
	for name, s := range map[string]settings{"the peer answers pings": {}, "they are lifted": {readTimeout: -1}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				near, far := pipe()
				client := newConn(far, far, settings{client: true, readTimeout: -1})
				client.CloseRead(background)
				time.AfterFunc(time.Hour, func() { client.Close(background, 4000, "") })
				equal(t, "status", CloseStatus(serveParked(near, s, Events{})), 4000)
			})
		})
	}
}

// checkParkedFrames holds that a parked connection finds the messages that Read does, however the input is split.
func checkParkedFrames(t *testing.T, input []byte) {
	want := messagesOf(t, bytes.NewReader(input), false)
	for _, source := range []io.Reader{bytes.NewReader(input), iotest.OneByteReader(bytes.NewReader(input))} {
		var got []string
		_ = serveParked(fakeDeadlines{script{input: source}}, settings{maxMessage: scriptLimit, compression: takeover}, Events{
			OnMessage: func(_ *Conn, _ MessageType, p []byte) { got = append(got, string(p)) },
		})
		if !slices.Equal(got, want) {
			t.Fatalf("%q gives %q to Read, and %q to OnMessage", input, want, got)
		}
	}
}

var parkedFrames = masked(0x81, "grüße") + masked(0x82, "") + masked(0x82, "\xff") + sampleFrames

func FuzzParkedFrames(f *testing.F) {
	f.Add([]byte(parkedFrames))
	f.Fuzz(checkParkedFrames)
}

func TestParkedConnReadsDamagedFramesAsReadDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		input := []byte(parkedFrames)
		input[r.IntN(len(input))] ^= 1 << r.IntN(8)
		checkParkedFrames(t, input)
	}
}

func TestParkedConnTimesOutThoughItsPingCannotBeWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer time.AfterFunc(2*silenceLimit, func() { far.Close() }).Stop()
		takes(t, silenceLimit, silenceLimit, func() {
			is(t, serveParked(near, settings{writeTimeout: -1}, Events{}), os.ErrDeadlineExceeded)
		})
	})
}

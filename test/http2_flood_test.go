package test

import (
	"bufio"
	"bytes"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/brisk/brisk"
)

const (
	// floodRounds is far more than any limit lets through.
	floodRounds = 200_000
	// floodMemory caps all that the process allocates during a flood, the test's own client included.
	floodMemory = 64 << 20
)

// floods are what a peer repeats, with a new stream ID in each round.
var floods = map[string]func(f *framer, id uint32){
	"streams opened and reset": func(f *framer, id uint32) {
		f.request(id, true, "GET", "/")
		f.WriteRSTStream(id, http2.ErrCodeCancel)
	},
	"slow streams opened and reset": func(f *framer, id uint32) {
		f.request(id, true, "GET", "/block")
		f.WriteRSTStream(id, http2.ErrCodeCancel)
	},
	"streams that the server must reset": func(f *framer, id uint32) {
		f.request(id, false, "POST", "/")
		f.WriteWindowUpdate(id, 0)
	},
	"streams beyond the limit": func(f *framer, id uint32) { f.request(id, true, "GET", "/block") },
	"endless CONTINUATION":     continuation(bytes.Repeat([]byte("\x00\x01a\x01b"), 200)),
	"empty CONTINUATION":       continuation(nil),
	"pings":                    func(f *framer, _ uint32) { f.WritePing(false, [8]byte{}) },
	"settings":                 func(f *framer, id uint32) { f.WriteSettings(streamWindow(id)) },
	"priorities":               func(f *framer, id uint32) { f.WritePriority(id, http2.PriorityParam{}) },
	"window updates":           func(f *framer, _ uint32) { f.WriteWindowUpdate(0, 1) },
	"unknown frames":           func(f *framer, _ uint32) { f.WriteRawFrame(0xee, 0, 0, nil) },
	"empty DATA": func(f *framer, id uint32) {
		if id == 1 {
			f.request(1, false, "POST", "/")
		}
		f.WriteData(1, false, nil)
	},
	"a header that expands hugely": func(f *framer, id uint32) {
		if id == 1 {
			f.encoder.WriteField(hpack.HeaderField{Name: "x", Value: strings.Repeat("a", 4000)})
			f.block.Write(bytes.Repeat([]byte{0xbe}, 200_000)) // each byte repeats that field: 800 MB
			f.sendBlock(id, true)
		}
	},
}

func continuation(fragment []byte) func(*framer, uint32) {
	return func(f *framer, id uint32) {
		if id == 1 {
			f.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: []byte{0x82}})
		}
		f.WriteContinuation(1, false, fragment)
	}
}

func allocatedSoFar() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}

func TestAFloodEndsOnlyItsConnection(t *testing.T) {
	inTurn(t, overHTTP2, func(t *testing.T, tr transport) {
		defer noLeaks(t)()
		for name, round := range floods {
			t.Run(name, func(t *testing.T) {
				proceed := make(chan struct{})
				defer close(proceed)
				s := tr.handle(t, func(ctx *brisk.RequestCtx) {
					if sayOK(ctx); string(ctx.Path()) == "/block" {
						<-proceed
					}
				})
				bystander, f, before := s.dial(), s.dialFrames(), allocatedSoFar()
				go flood(f, round)
				bystander.send(get("/")).reply().is(200, "ok")
				equal(t, "code", next[*http2.GoAwayFrame](f).ErrCode, http2.ErrCodeEnhanceYourCalm)
				f.expectEnd()
				if used := allocatedSoFar() - before; used > floodMemory {
					t.Errorf("%d bytes were allocated", used)
				}
				bystander.send(get("/")).reply().is(200, "ok")
			})
		}
	})
}

// flood writes rounds on the connection of reader, until that is closed.
func flood(reader *framer, round func(*framer, uint32)) {
	out := bufio.NewWriter(reader.conn)
	f := &framer{Framer: http2.NewFramer(out, nil)}
	f.AllowIllegalWrites, f.encoder = true, hpack.NewEncoder(&f.block)
	for id := uint32(1); id < 2*floodRounds; id += 2 {
		round(f, id)
		if _, err := out.Write(nil); err != nil {
			return
		}
	}
	out.Flush()
}

func TestAPeerThatGrantsNoWindowPinsLittleAndIsDropped(t *testing.T) {
	inTurn(t, overHTTP2, func(t *testing.T, tr transport) {
		defer noLeaks(t)()
		s := tr.start(t, &brisk.Server{WriteTimeout: 300 * time.Millisecond, Handler: func(ctx *brisk.RequestCtx) {
			if ctx.IsPost() {
				ctx.SetBodyStream(zeros{}, -1)
			}
		}})
		f, before := s.dialFrames(streamWindow(0)), allocatedSoFar()
		for id := uint32(1); id < 400; id += 2 {
			f.request(id, true, "POST", "/")
		}
		s.ask(get("/")).is(200, "")
		next[*http2.GoAwayFrame](f)
		f.WritePing(true, next[*http2.PingFrame](f).Data)
		f.expectEnd()
		if used := allocatedSoFar() - before; used > floodMemory {
			t.Errorf("%d bytes were allocated", used)
		}
		f.conn.Close()
		must(t, s.Shutdown())
	})
}

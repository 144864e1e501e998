package sse

import (
	"errors"
	"net"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/engine"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/live"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/http1"
)

// maxInput is how much a peer may send after its request. It has no reason to send anything.
const maxInput = 64 << 10

var errInput = errors.New("brisk: the peer of an event stream keeps sending")

// A parkedStream is a stream of Open that has its connection to itself, on the engine. It is the stream's sink, and the
// engine's session, which only runs when the peer leaves or a heartbeat is due: that time is the read deadline.
type parkedStream struct {
	stream  *Stream
	socket  live.Socket
	stall   time.Duration
	tracked *exchange.Tracked
	input   int
}

// Park implements exchange.ParkableBody.
func (b *body) Park(nc net.Conn, stall time.Duration) exchange.Parked {
	b.stopWatching()
	p := &parkedStream{stream: b.stream, stall: stall}
	p.socket, _ = live.SocketOf(nc) // the server parks nothing else
	b.stream.parked.Store(p)
	return p
}

func (p *parkedStream) Start(tracked *exchange.Tracked) {
	p.tracked = tracked
	p.stream.start(p)
	p.socket.Engine.Swap(p)
}

func (p *parkedStream) GoAway() { p.stream.close(brisk.ErrShuttingDown) }

func (p *parkedStream) Abort() { p.stream.abort(brisk.ErrShuttingDown) }

func (p *parkedStream) send(text []byte) error {
	chunk := http1.AppendChunkSize(mem.Get(len(text)+framing), len(text))
	defer mem.Put(chunk)
	return p.socket.Write(append(append(chunk, text...), "\r\n"...), p.stall)
}

func (p *parkedStream) finish(err error) {
	if err == nil && p.socket.Write([]byte("0\r\n\r\n"), p.stall) == nil {
		p.socket.Net.Close() // TLS has a goodbye of its own
	}
	p.socket.Engine.Close()
}

// HungUp ends a heartbeat that waits for a peer which has left.
func (p *parkedStream) HungUp() {
	if p.stream.ending.Err() == nil {
		go p.stream.abort(brisk.ErrPeerLeft)
	}
}

func (p *parkedStream) Run() {
	scratch := mem.Get(0)
	defer mem.Put(scratch)
	for {
		n, err := p.socket.Poll(scratch[:cap(scratch)], p.stall)
		switch p.input += n; {
		case p.input > maxInput:
			p.end(errInput)
			return
		case err == nil:
		case err == engine.ErrWouldBlock:
			if p.socket.Engine.Park() {
				return
			}
		case errs.IsTimeout(err):
			p.stream.beat()
		default:
			p.end(brisk.ErrPeerLeft)
			return
		}
	}
}

func (p *parkedStream) end(cause error) {
	p.stream.abort(cause)
	p.tracked.End()
}

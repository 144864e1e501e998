package http2

import (
	"encoding/binary"
	"math"
)

// A Conn is one end of a connection. It and its Streams are for one goroutine at a time, under the driver's lock.
// It must be started before use.
type Conn struct {
	// Out holds the frames that wait to be written. The driver takes them, and leaves any buffer that
	// may be given to mem.Put, or nil. Receive adds to it too, so the driver bounds it by not reading.
	Out []byte
	// Peer holds the settings that the peer has sent.
	Peer Settings
	// Unvetted leaves a request's target, the form of its host, its content-type and the spaces around its values to the caller.
	Unvetted bool
	// Bounds may be set before the Conn is started.
	Bounds Bounds

	own         Settings
	client      bool
	gotPreface  bool // Preface has come, or none is due
	gotSettings bool // the peer's first SETTINGS has come
	gotGoAway   bool // the peer has sent GOAWAY
	failure     error

	streams    []*Stream
	resetIDs   []uint32 // streams that we have reset
	owedResets []uint32 // those of them whose RST_STREAM is yet to be sent
	lastID     uint32   // of the latest stream that the client opened
	lastServed uint32   // the highest ID that our GOAWAY allows
	sendWindow window
	ungranted  int // received, but not yet in a WINDOW_UPDATE

	allowance  int    // see allowance.go
	flooded    bool   // the first allowance is used up
	second     int64  // of the latest SetTime
	batchStart uint32 // lastID at that time

	block   block
	decoder decoder
	encoder encoder
}

// StartServer makes a zero Conn the server's end, and puts its settings in Out.
func (c *Conn) StartServer(own Settings) { c.start(own) }

// StartClient makes a zero Conn the client's end, and puts its preface in Out. Requests may follow at once.
func (c *Conn) StartClient(own Settings) {
	c.client, c.gotPreface, c.Out = true, true, append(c.Out, Preface...)
	c.start(own)
}

func (c *Conn) start(own Settings) {
	own.StreamWindow = min(max(own.StreamWindow, initialWindow), maxWindow)
	own.MaxHeaderBytes = min(own.MaxHeaderBytes, math.MaxInt32/(2*maxExpansion))
	c.own, c.Peer = own, Settings{MaxStreams: assumedStreams, StreamWindow: initialWindow, MaxHeaderBytes: math.MaxInt32}
	c.lastServed, c.sendWindow, c.allowance = MaxStreamID, initialWindow, fullAllowance
	c.decoder.table.capacity, c.encoder.table.capacity = tableSize, tableSize
	c.sendSettings()
	if size := c.Bounds.EncoderTable; size > 0 {
		c.encoder.limitTable(int(size))
	}
	if more := c.Bounds.connWindow() - initialWindow; more > 0 {
		c.Out = appendNumberFrame(c.Out, frameWindowUpdate, 0, uint32(more))
	}
}

// An EventKind is what a frame means for the driver.
type EventKind uint8

// The kinds of event. Those that bring fields must be acted on before the next Receive, which else drops the fields.
const (
	EventNone     EventKind = iota
	EventRequest            // a client opens a stream: call Accept, or it is refused
	EventResponse           // Stream has an interim or a final header: call ReadResponse
	EventTrailers           // Stream ends with trailers: call ReadTrailers
	EventData               // Stream has Data, which may be empty: call Consumed in time. It may have stopped Receiving
	EventReset              // Stream is closed, by the peer or for its fault; Err is a *StreamError
	EventWindow             // a window or a setting has changed, so a sender may be able to go on
	EventPong               // a ping is answered; Data is what it carried
	EventGoAway             // the peer serves no stream above LastID, for the reason Code; Data is its own remark
)

// An Event is the result of Receive. Only the fields that its kind names are set.
type Event struct {
	Kind   EventKind
	Code   Code
	LastID uint32
	Stream *Stream
	Data   []byte // a part of the input
	Err    error
}

// Receive takes one frame from the start of in, and returns its size, or zero if more input is needed; no
// frame is larger than FrameHeaderSize+MaxPayload. The input must stay unchanged until the event is dealt with.
// An error is a *ConnError, and final: a GOAWAY is in Out, to be written before the connection is closed.
func (c *Conn) Receive(in []byte, ev *Event) (int, error) {
	ev.Kind = EventNone
	if c.block.unread {
		c.skipBlock()
	}
	if c.failure != nil {
		return 0, c.failure
	}
	if !c.gotPreface {
		return c.receivePreface(in)
	}
	var f frame
	n, err := f.parse(in)
	if n > 0 && err == nil {
		err = c.dispatch(&f, ev)
	}
	if err != nil {
		s := c.find(f.stream)
		if c.fail(s, err) == c.failure { // the fault is the whole connection's
			return 0, err
		}
		if s != nil {
			ev.Kind, ev.Stream, ev.Err = EventReset, s, err
		}
	}
	if c.allowance < 0 {
		if err := c.onFlood(); err != nil {
			ev.Kind = EventNone
			return 0, err
		}
	}
	return n, nil
}

func (c *Conn) receivePreface(in []byte) (int, error) {
	n := min(len(in), len(Preface))
	if string(in[:n]) != Preface[:n] { // 3.4
		return 0, c.Abort(&ConnError{ProtocolError, "invalid connection preface"})
	}
	c.gotPreface = n == len(Preface)
	if !c.gotPreface {
		return 0, nil
	}
	return n, nil
}

func (c *Conn) dispatch(f *frame, ev *Event) error {
	if !c.gotSettings && (f.typ != frameSettings || f.flags&flagAck != 0) { // 3.4
		return violation("the first frame is not SETTINGS")
	}
	if c.block.open != (f.typ == frameContinuation) || c.block.open && f.stream != c.block.stream { // 6.10
		return violation("a field block is interrupted, or continued without a start")
	}
	switch f.typ {
	case frameHeaders:
		return c.onHeaders(f, ev)
	case frameData:
		return c.onData(f, ev)
	case frameContinuation:
		return c.onContinuation(f, ev)
	case frameWindowUpdate:
		return c.onWindowUpdate(f, ev)
	case frameReset:
		return c.onReset(f, ev)
	case frameSettings:
		return c.onSettings(f, ev)
	case framePushPromise: // 8.4: a client cannot push, and ours forbids it
		return violation("PUSH_PROMISE is not allowed")
	case framePing:
		c.onPing(f, ev)
	case frameGoAway:
		c.gotGoAway = true
		ev.Kind, ev.LastID, ev.Data = EventGoAway, uint31(f.payload), f.payload[8:]
		ev.Code = Code(binary.BigEndian.Uint32(f.payload[4:]))
	}
	c.charge(lightCost)
	if f.selfDependent {
		return violation(selfDependent)
	}
	return nil
}

const selfDependent = "a stream depends on itself"

// fail ends the connection for a *ConnError, and otherwise the stream s, which may be nil. It returns err.
func (c *Conn) fail(s *Stream, err error) error {
	if fatal, ok := err.(*ConnError); ok {
		return c.Abort(fatal)
	}
	code := Cancel
	if fault, ok := err.(*StreamError); ok {
		code = fault.Code
	}
	c.charge(heavyCost)
	if s != nil {
		c.Reset(s, code)
	}
	return err
}

// Abort puts a last GOAWAY in Out, makes Receive fail with err, and returns err.
func (c *Conn) Abort(err *ConnError) error {
	if c.failure == nil {
		c.failure = err
		c.GoAway(err.Code, err.Reason)
	}
	return err
}

// AnnounceGoAway tells a client to open no more streams, and still accepts those that are on their way.
// GoAway should follow after a round trip (6.8).
func (c *Conn) AnnounceGoAway() { c.sendGoAway(c.lastServed, NoError, "") }

// GoAway tells the peer which streams will be served: those that it has opened so far. Later ones are ignored (6.8).
func (c *Conn) GoAway(code Code, remark string) {
	c.lastServed = min(c.lastServed, c.lastID)
	if c.client {
		c.lastServed = 0
	}
	c.sendGoAway(c.lastServed, code, remark)
}

func (c *Conn) sendGoAway(last uint32, code Code, remark string) {
	c.Out = appendFrameHeader(c.Out, 8+len(remark), frameGoAway, 0, 0)
	c.Out = append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(c.Out, last), uint32(code)), remark...)
}

// Ping asks the peer for an EventPong with the same data (6.7).
func (c *Conn) Ping(data [8]byte) {
	c.credit(lightCost) // the answer is no flood
	c.Out = append(appendFrameHeader(c.Out, len(data), framePing, 0, 0), data[:]...)
}

func (c *Conn) onPing(f *frame, ev *Event) {
	if f.flags&flagAck != 0 {
		ev.Kind, ev.Data = EventPong, f.payload
	} else {
		c.Out = append(appendFrameHeader(c.Out, f.size, framePing, flagAck, 0), f.payload...)
	}
}

// Buffered returns the bytes that are held of a field block that is not whole, and of output.
func (c *Conn) Buffered() int { return len(c.block.joined) + len(c.Out) }

// Greeted reports whether the peer's first settings have come.
func (c *Conn) Greeted() bool { return c.gotSettings }

// AwaitsHeader reports whether the peer is in the middle of its preface or of a field block,
// given the input that Receive has not taken.
func (c *Conn) AwaitsHeader(rest []byte) bool {
	return !c.gotSettings || c.block.open || len(rest) > 3 && frameType(rest[3]) == frameHeaders
}

package http2

import "encoding/binary"

// Preface is what a client sends before its first frame (3.4).
const Preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

const (
	// FrameHeaderSize is the size of what comes before a frame's payload (4.1).
	FrameHeaderSize = 9
	// MaxPayload is the largest payload that is sent or accepted: the size that every peer supports (4.2).
	MaxPayload = 16 << 10
	// MaxStreamID is the highest identifier of a stream (5.1.1).
	MaxStreamID = 1<<31 - 1
)

type frameType uint8

const (
	frameData frameType = iota
	frameHeaders
	framePriority
	frameReset
	frameSettings
	framePushPromise
	framePing
	frameGoAway
	frameWindowUpdate
	frameContinuation
)

const (
	flagEndStream  = 0x01
	flagAck        = 0x01
	flagEndHeaders = 0x04
	flagPadded     = 0x08
	flagPriority   = 0x20
)

const prioritySize = 5

// A frame is a view of one frame in the input.
type frame struct {
	payload       []byte // without padding and priority
	size          int    // of the whole payload, which is what flow control counts
	stream        uint32
	typ           frameType
	flags         uint8
	selfDependent bool // its priority makes the stream depend on itself (RFC 7540, 5.3.1)
}

// shapes holds what each type of frame must look like, whatever the state of the connection (6).
var shapes = [...]struct {
	onStream, onConn bool
	least, most      int
}{
	frameData:         {true, false, 0, MaxPayload},
	frameHeaders:      {true, false, 0, MaxPayload},
	framePriority:     {true, false, prioritySize, prioritySize},
	frameReset:        {true, false, 4, 4},
	frameSettings:     {false, true, 0, MaxPayload},
	framePushPromise:  {true, false, 4, MaxPayload},
	framePing:         {false, true, 8, 8},
	frameGoAway:       {false, true, 8, MaxPayload},
	frameWindowUpdate: {true, true, 4, 4},
	frameContinuation: {true, false, 0, MaxPayload},
}

// parse reads the frame at the start of in, and returns its size, or zero if it is incomplete.
func (f *frame) parse(in []byte) (int, error) {
	if len(in) < FrameHeaderSize {
		return 0, nil
	}
	f.size = int(binary.BigEndian.Uint32(in) >> 8)
	f.typ, f.flags, f.stream, f.selfDependent = frameType(in[3]), in[4], uint31(in[5:]), false
	end := FrameHeaderSize + f.size
	if f.size > MaxPayload { // 4.2
		return 0, &ConnError{FrameSizeError, "frame too large"}
	}
	if len(in) < end {
		return 0, nil
	}
	f.payload = in[FrameHeaderSize:end]
	if int(f.typ) >= len(shapes) { // 5.5
		return end, nil
	}
	switch shape := &shapes[f.typ]; {
	case f.stream == 0 && !shape.onConn:
		return 0, violation("a stream's frame on stream 0")
	case f.stream != 0 && !shape.onStream:
		return 0, violation("a connection's frame on a stream")
	case f.size < shape.least || f.size > shape.most:
		return 0, errFrameSize
	case f.typ <= frameHeaders && f.flags&(flagPadded|flagPriority) != 0:
		return end, f.strip()
	case f.typ == framePriority:
		f.selfDependent = uint31(f.payload) == f.stream
	}
	return end, nil
}

var errFrameSize = &ConnError{FrameSizeError, "frame of the wrong size"}

// strip takes the padding and the priority from a DATA or HEADERS frame (6.1, 6.2).
func (f *frame) strip() error {
	padding := 0
	if f.flags&flagPadded != 0 {
		if len(f.payload) == 0 {
			return errFrameSize
		}
		padding, f.payload = int(f.payload[0]), f.payload[1:]
	}
	if f.typ == frameHeaders && f.flags&flagPriority != 0 {
		if len(f.payload) < prioritySize {
			return errFrameSize
		}
		f.selfDependent, f.payload = uint31(f.payload) == f.stream, f.payload[prioritySize:]
	}
	if padding > len(f.payload) {
		return violation("more padding than payload")
	}
	f.payload = f.payload[:len(f.payload)-padding]
	return nil
}

// uint31 reads a number and ignores the reserved bit before it.
func uint31(b []byte) uint32 { return binary.BigEndian.Uint32(b) & MaxStreamID }

func appendFrameHeader(dst []byte, size int, typ frameType, flags uint8, stream uint32) []byte {
	return append(dst, byte(size>>16), byte(size>>8), byte(size), byte(typ), flags,
		byte(stream>>24), byte(stream>>16), byte(stream>>8), byte(stream))
}

// appendNumberFrame appends a frame whose payload is one number: RST_STREAM or WINDOW_UPDATE.
func appendNumberFrame(dst []byte, typ frameType, stream, number uint32) []byte {
	return binary.BigEndian.AppendUint32(appendFrameHeader(dst, 4, typ, 0, stream), number)
}

// AppendResets appends the streams that the frames at the start of in reset, which Receive has yet to see. It checks nothing.
func (c *Conn) AppendResets(ids []uint32, in []byte) []uint32 {
	if !c.gotPreface {
		in = in[min(len(in), len(Preface)):]
	}
	for ; len(in) >= FrameHeaderSize; in = in[min(len(in), FrameHeaderSize+int(binary.BigEndian.Uint32(in)>>8)):] {
		if frameType(in[3]) == frameReset {
			ids = append(ids, uint31(in[5:]))
		}
	}
	return ids
}

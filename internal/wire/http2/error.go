package http2

import "strconv"

// A Code says why a stream or a connection ended (7).
type Code uint32

// The error codes.
const (
	NoError Code = iota
	ProtocolError
	InternalError
	FlowControlError
	SettingsTimeout
	StreamClosed
	FrameSizeError
	RefusedStream
	Cancel
	CompressionError
	ConnectError
	EnhanceYourCalm
	InadequateSecurity
	HTTP11Required
)

var codeNames = [...]string{
	"NO_ERROR", "PROTOCOL_ERROR", "INTERNAL_ERROR", "FLOW_CONTROL_ERROR", "SETTINGS_TIMEOUT", "STREAM_CLOSED",
	"FRAME_SIZE_ERROR", "REFUSED_STREAM", "CANCEL", "COMPRESSION_ERROR", "CONNECT_ERROR", "ENHANCE_YOUR_CALM",
	"INADEQUATE_SECURITY", "HTTP_1_1_REQUIRED",
}

func (c Code) String() string {
	if c < Code(len(codeNames)) {
		return codeNames[c]
	}
	return "error code " + strconv.FormatUint(uint64(c), 10)
}

// A ConnError is a fault of the peer that ends the connection (5.4.1).
type ConnError struct {
	Code   Code
	Reason string // fixed text, which quotes nothing from the peer
}

func (e *ConnError) Error() string {
	return "brisk: HTTP/2 connection error " + e.Code.String() + ": " + e.Reason
}

// A StreamError ends one stream (5.4.2).
type StreamError struct {
	Code   Code
	Reason string // fixed text, which quotes nothing from the peer
	Remote bool   // the peer reset the stream
}

func (e *StreamError) Error() string {
	return "brisk: HTTP/2 stream error " + e.Code.String() + ": " + e.Reason
}

func violation(reason string) error { return &ConnError{ProtocolError, reason} }

// malformed is the error for a message that breaks the rules of HTTP (8.1.1).
func malformed(reason string) error { return &StreamError{Code: ProtocolError, Reason: reason} }

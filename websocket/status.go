package websocket

import (
	"encoding/binary"
	"errors"
	"strconv"
	"unicode/utf8"
)

// StatusCode says why a connection was closed. Applications may use 3000 to 4999 as they like.
type StatusCode int

// The registered codes (RFC 6455, 7.4). StatusNoStatusReceived stands for a Close frame without
// a code, and StatusAbnormalClosure for no Close frame. Neither can be sent, nor can StatusTLSHandshake.
const (
	StatusNormalClosure           StatusCode = 1000
	StatusGoingAway               StatusCode = 1001
	StatusProtocolError           StatusCode = 1002
	StatusUnsupportedData         StatusCode = 1003
	StatusNoStatusReceived        StatusCode = 1005
	StatusAbnormalClosure         StatusCode = 1006
	StatusInvalidFramePayloadData StatusCode = 1007
	StatusPolicyViolation         StatusCode = 1008
	StatusMessageTooBig           StatusCode = 1009
	StatusMandatoryExtension      StatusCode = 1010
	StatusInternalError           StatusCode = 1011
	StatusServiceRestart          StatusCode = 1012
	StatusTryAgainLater           StatusCode = 1013
	StatusBadGateway              StatusCode = 1014
	StatusTLSHandshake            StatusCode = 1015
)

func (code StatusCode) sendable() bool {
	return code >= StatusNormalClosure && code <= StatusUnsupportedData ||
		code >= StatusInvalidFramePayloadData && code <= StatusBadGateway ||
		code >= 3000 && code <= 4999
}

// A CloseError is the end of a connection, with the code and reason that either side gave.
type CloseError struct {
	Reason string
	Code   StatusCode
}

// Error gives the code, and the reason in quotes because a peer may have chosen it.
func (e CloseError) Error() string {
	text := "brisk: websocket: close " + strconv.Itoa(int(e.Code))
	if e.Reason != "" {
		text += ": " + strconv.Quote(e.Reason)
	}
	return text
}

// CloseStatus returns the code of the [CloseError] in err's chain, or -1.
func CloseStatus(err error) StatusCode {
	if closed, ok := errors.AsType[CloseError](err); ok {
		return closed.Code
	}
	return -1
}

func protocolError(reason string) error { return CloseError{reason, StatusProtocolError} }

// payload returns the body of the Close frame that says e.
func (e CloseError) payload() []byte {
	if e.Code == StatusNoStatusReceived {
		return nil
	}
	return append(binary.BigEndian.AppendUint16(nil, uint16(e.Code)), e.Reason...)
}

// parseClose reads the body of a Close frame (RFC 6455, 5.5.1).
func parseClose(payload []byte) (CloseError, error) {
	switch len(payload) {
	case 0:
		return CloseError{Code: StatusNoStatusReceived}, nil
	case 1:
		return CloseError{}, protocolError("half a close code")
	}
	code := StatusCode(binary.BigEndian.Uint16(payload))
	if !code.sendable() {
		return CloseError{}, protocolError("a close code that may not be sent")
	}
	if !utf8.Valid(payload[2:]) {
		return CloseError{}, errNotUTF8
	}
	return CloseError{string(payload[2:]), code}, nil
}

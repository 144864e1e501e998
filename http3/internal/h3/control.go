package h3

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/quicvarint"
)

// The types of unidirectional streams (6.2, and RFC 9204, 4.2).
const (
	streamControl = iota
	streamPush
	streamEncoder
	streamDecoder
)

const (
	settingMaxFieldSectionSize = 0x06
	// maxControlFrame is the largest frame of a known type that a control stream may have.
	maxControlFrame = 4 << 10
	// controlTimeout bounds a write of the control stream, which waits only if the peer has long stopped reading it.
	controlTimeout = 100 * time.Millisecond
)

// openControl sends the settings. The defaults of the others allow the peer no dynamic table (RFC 9204, 5).
func (c *conn) openControl() error {
	control, err := c.quic.OpenUniStream()
	if _, limited := errors.AsType[*quic.StreamLimitReachedError](err); limited {
		return &connError{codeStreamCreation, "no room for a control stream"}
	} else if err != nil {
		return err
	}
	settings := quicvarint.Append([]byte{settingMaxFieldSectionSize}, min(uint64(c.config.MaxHeaderBytes), quicvarint.Max))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.control = control
	c.writeControl(appendFrame([]byte{streamControl}, frameSettings, settings))
	return nil
}

// writeControl needs c.mu.
func (c *conn) writeControl(p []byte) {
	c.control.SetWriteDeadline(time.Now().Add(controlTimeout))
	if _, err := c.control.Write(p); err != nil {
		go c.closeWith(codeClosedCritical, "the control stream is not read")
	}
}

// acceptUniStreams returns when the connection ends.
func (c *conn) acceptUniStreams() {
	for {
		s, err := c.quic.AcceptUniStream(context.Background())
		if err != nil {
			return
		}
		go func() {
			defer s.ReleaseStreamCredit()
			if fault, ok := c.readUniStream(s).(*connError); ok {
				c.fail(fault)
			}
		}()
	}
}

func (c *conn) readUniStream(s *quic.ReceiveStream) error {
	kind, err := quicvarint.Read(quicvarint.NewReader(s))
	switch {
	case err != nil:
		return err
	case kind > streamDecoder:
		s.CancelRead(codeStreamCreation)
		return nil
	case kind == streamPush || c.uniStreams.Or(1<<kind)&(1<<kind) != 0:
		return &connError{codeStreamCreation, "a push stream, or a second of its type"}
	case kind == streamControl:
		err = readControl(s)
	default:
		err = readQPACKStream(s, kind)
	}
	if _, reset := errors.AsType[*quic.StreamError](err); reset || err == io.EOF {
		return &connError{codeClosedCritical, "a critical stream was closed"}
	}
	return err
}

// readControl returns why the peer's control stream has ended. The server does not push,
// and its only setting that matters is advice, so there is nothing to do but check it (6.2.1).
func readControl(s io.Reader) error {
	in := input{source: s}
	for first := true; ; first = false {
		if err := in.next(); err != nil {
			return err
		}
		switch kind := in.kind; {
		case first && kind != frameSettings:
			return &connError{codeMissingSettings, "the control stream does not start with SETTINGS"}
		case kind == frameCancelPush:
			return &connError{codeID, "CANCEL_PUSH, though nothing was promised"}
		case !first && kind != frameGoAway && kind != frameMaxPushID:
			return &connError{codeFrameUnexpected, "unexpected frame on the control stream"}
		case in.left > maxControlFrame:
			return &connError{codeExcessiveLoad, "large frame on the control stream"}
		}
		payload, err := in.payload()
		if err != nil {
			return err
		}
		if first {
			err = checkSettings(payload)
		} else if _, n, bad := quicvarint.Parse(payload); bad != nil || n < len(payload) {
			err = &connError{codeFrame, "a frame that should hold one number"}
		}
		if err != nil {
			return err
		}
	}
}

func checkSettings(payload []byte) error {
	for seen := map[uint64]bool{}; len(payload) > 0; {
		id, _, n := parseFrameHeader(payload) // also a pair of numbers
		if n == 0 {
			return &connError{codeFrame, "SETTINGS ends inside a setting"}
		}
		if seen[id] || id <= 5 && id != 1 { // 7.2.4, 7.2.4.1
			return &connError{codeSettings, "a setting is repeated, or is one of HTTP/2"}
		}
		seen[id], payload = true, payload[n:]
	}
	return nil
}

// readQPACKStream returns why a stream for the dynamic tables has ended. Neither side has one,
// so an encoder may only set its capacity to zero, and a decoder has nothing to say that matters.
func readQPACKStream(s io.Reader, kind uint64) error {
	const zeroCapacity = "\x20"
	for buffer := make([]byte, 64); ; {
		n, err := s.Read(buffer)
		if kind == streamEncoder && len(bytes.TrimLeft(buffer[:n], zeroCapacity)) > 0 {
			return &connError{codeEncoderStream, "use of a dynamic table"}
		}
		if err != nil {
			return err
		}
	}
}

package http2

import (
	"cmp"
	"encoding/binary"
	"math"
)

// The identifiers of settings (6.5.2).
const (
	settingTableSize = 1 + iota
	settingEnablePush
	settingMaxStreams
	settingStreamWindow
	settingMaxFrameSize
	settingMaxHeaderBytes
	_
	settingExtendedConnect // RFC 8441, 3
)

const settingSize = 6

// assumedStreams is how many streams a client opens before it knows the server's limit (6.5.2).
const assumedStreams = 100

// Settings is what one end asks of the other.
type Settings struct {
	MaxStreams     int  // open at a time; a client allows none, whatever this says
	StreamWindow   int  // bytes of each body that may be sent before they are Consumed; at least 65,535 for our own
	MaxHeaderBytes int  // of a header or trailer section, at 32 bytes a field more than its name and value
	WebSockets     bool // a server takes the extended CONNECT of RFC 8441; never set for the peer
}

// Bounds lowers what one end otherwise fixes. Zero means the default.
type Bounds struct {
	ConnWindow   int32 // the bytes of DATA that may be on their way; at least 65,535
	DecoderTable int16 // the capacity of the header table that the peer may fill; below 4,096
	EncoderTable int16 // the same for our own headers
}

func (b Bounds) connWindow() int { return max(cmp.Or(int(b.ConnWindow), connWindow), initialWindow) }

func (c *Conn) sendSettings() {
	first := [2]int{settingMaxStreams, c.own.MaxStreams}
	if c.client {
		first = [2]int{settingEnablePush, 0}
	}
	all := append(make([][2]int, 0, 4), first, [2]int{settingStreamWindow, c.own.StreamWindow}, [2]int{settingMaxHeaderBytes, c.own.MaxHeaderBytes})
	if size := c.Bounds.DecoderTable; size > 0 {
		all = append(all, [2]int{settingTableSize, int(size)})
	}
	if c.own.WebSockets {
		all = append(all, [2]int{settingExtendedConnect, 1})
	}
	c.Out = appendFrameHeader(c.Out, len(all)*settingSize, frameSettings, 0, 0)
	for _, setting := range all {
		c.Out = binary.BigEndian.AppendUint16(c.Out, uint16(setting[0]))
		c.Out = binary.BigEndian.AppendUint32(c.Out, uint32(min(setting[1], math.MaxInt32)))
	}
}

// onSettings applies the peer's settings in order, and acknowledges them (6.5.3).
func (c *Conn) onSettings(f *frame, ev *Event) error {
	if f.size%settingSize != 0 || f.flags&flagAck != 0 && f.size > 0 { // 6.5
		return errFrameSize
	}
	c.charge(heavyCost + f.size/settingSize)
	if f.flags&flagAck != 0 {
		return nil
	}
	if !c.gotSettings {
		c.gotSettings, c.Peer.MaxStreams = true, math.MaxInt32
	}
	window := c.Peer.StreamWindow
	for p := f.payload; len(p) > 0; p = p[settingSize:] {
		if err := c.applySetting(binary.BigEndian.Uint16(p), binary.BigEndian.Uint32(p[2:])); err != nil {
			return err
		}
	}
	for _, s := range c.streams { // 6.9.2
		if !s.sendWindow.add(c.Peer.StreamWindow - window) {
			return errWindowOverflow
		}
	}
	c.Out = appendFrameHeader(c.Out, 0, frameSettings, flagAck, 0)
	ev.Kind = EventWindow
	return nil
}

func (c *Conn) applySetting(id uint16, value uint32) error {
	number := int(min(value, math.MaxInt32))
	switch id {
	case settingTableSize:
		c.encoder.limitTable(min(number, cmp.Or(int(c.Bounds.EncoderTable), tableSize)))
	case settingEnablePush:
		if value > 1 || value == 1 && c.client {
			return violation("invalid SETTINGS_ENABLE_PUSH")
		}
	case settingMaxStreams:
		c.Peer.MaxStreams = number
	case settingStreamWindow:
		if value > maxWindow {
			return errWindowOverflow
		}
		c.Peer.StreamWindow = number
	case settingMaxFrameSize:
		if value < MaxPayload || value >= 1<<24 {
			return violation("invalid SETTINGS_MAX_FRAME_SIZE")
		}
	case settingMaxHeaderBytes:
		c.Peer.MaxHeaderBytes = number
	case settingExtendedConnect:
		if value > 1 {
			return violation("invalid SETTINGS_ENABLE_CONNECT_PROTOCOL")
		}
	}
	return nil
}

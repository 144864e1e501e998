//go:build linux

package main

import (
	"bytes"
	"strings"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// frames gathers what a raw HTTP/2 peer will send. Writes to it cannot fail.
type frames struct {
	bytes.Buffer
	to     *target
	stream uint32 // the latest
}

func newFrames(to *target) *frames {
	f := &frames{to: to}
	f.WriteString(http2.ClientPreface)
	f.add(http2.FrameSettings, 0, 0, nil)
	return f
}

func (f *frames) add(kind http2.FrameType, flags http2.Flags, stream uint32, payload []byte) {
	_ = http2.NewFramer(f, nil).WriteRawFrame(kind, flags, stream, payload)
}

// open starts a stream for c. If c has a body, the stream is left waiting for the end of it.
func (f *frames) open(c *call) {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	scheme, _, _ := strings.Cut(f.to.url("http", ""), ":")
	for _, field := range [][2]string{
		{":method", c.method}, {":scheme", scheme}, {":authority", f.to.addr()}, {":path", c.path},
		{strings.ToLower(tokenField), string(c.token)},
	} {
		_ = encoder.WriteField(hpack.HeaderField{Name: field[0], Value: field[1], Sensitive: true})
	}
	f.stream = (f.stream + 1) | 1
	if c.body == nil {
		f.add(http2.FrameHeaders, http2.FlagHeadersEndHeaders|http2.FlagHeadersEndStream, f.stream, block.Bytes())
		return
	}
	f.add(http2.FrameHeaders, http2.FlagHeadersEndHeaders, f.stream, block.Bytes())
	f.add(http2.FrameData, 0, f.stream, c.body[:len(c.body)/2])
}

// sendFrames sends f on a new connection, and reads until a frame passes the test.
func (v *visit) sendFrames(f *frames, test func(http2.Frame) bool) (*rawConn, error) {
	r, err := v.dialRaw("h2")
	if err != nil {
		return nil, err
	}
	if err := r.send(f.Bytes()); err != nil {
		return nil, err
	}
	for framer := http2.NewFramer(nil, r.in); ; {
		if frame, err := framer.ReadFrame(); err != nil || test(frame) {
			return r, err
		}
	}
}

func isData(frame http2.Frame) bool { return frame.Header().Type == http2.FrameData }

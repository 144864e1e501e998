package test

import (
	"bytes"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// A framer is a client that speaks HTTP/2 frame by frame, with x/net's encoding.
// One goroutine reads. Several may write, if they hold mu.
type framer struct {
	*http2.Framer
	conn    net.Conn
	t       *testing.T
	mu      sync.Mutex
	block   bytes.Buffer
	encoder *hpack.Encoder
}

func newFramer(t *testing.T, conn net.Conn, settings ...http2.Setting) *framer {
	f := &framer{Framer: http2.NewFramer(conn, conn), conn: conn, t: t}
	f.ReadMetaHeaders, f.AllowIllegalWrites, f.encoder = hpack.NewDecoder(4096, nil), true, hpack.NewEncoder(&f.block)
	io.WriteString(conn, http2.ClientPreface)
	f.WriteSettings(settings...)
	return f
}

func (s *site) dialFrames(settings ...http2.Setting) *framer {
	s.t.Helper()
	conn, err := s.connectDirectly()
	must(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	return newFramer(s.t, conn, settings...)
}

func streamWindow(size uint32) http2.Setting {
	return http2.Setting{ID: http2.SettingInitialWindowSize, Val: size}
}

// request opens a stream. Each of fields is "name: value".
func (f *framer) request(id uint32, end bool, method, path string, fields ...string) {
	f.fields(id, end, append([]string{":method: " + method, ":scheme: http", ":authority: example.test", ":path: " + path}, fields...))
}

func (f *framer) fields(id uint32, end bool, fields []string) {
	for _, field := range fields {
		name, value, _ := strings.Cut(field, ": ")
		f.encoder.WriteField(hpack.HeaderField{Name: name, Value: value})
	}
	f.sendBlock(id, end)
}

func (f *framer) sendBlock(id uint32, end bool) {
	const most = 16 << 10
	f.WriteHeaders(http2.HeadersFrameParam{StreamID: id, EndStream: end, EndHeaders: f.block.Len() <= most, BlockFragment: f.block.Next(most)})
	for f.block.Len() > 0 {
		f.WriteContinuation(id, f.block.Len() <= most, f.block.Next(most))
	}
}

// next passes over frames until one of type F comes.
func next[F http2.Frame](f *framer) F {
	f.t.Helper()
	for {
		frame, err := f.ReadFrame()
		must(f.t, err)
		if wanted, ok := frame.(F); ok {
			return wanted
		}
	}
}

func (f *framer) expectStatus(id uint32, status string) {
	f.t.Helper()
	head := next[*http2.MetaHeadersFrame](f)
	equal(f.t, "stream", head.StreamID, id)
	equal(f.t, "status", head.PseudoValue("status"), status)
}

func (f *framer) expectData(id uint32, data string) {
	f.t.Helper()
	frame := next[*http2.DataFrame](f)
	equal(f.t, "stream", frame.StreamID, id)
	equal(f.t, "data", string(frame.Data()), data)
}

func (f *framer) expectReset(id uint32, code http2.ErrCode) {
	f.t.Helper()
	reset := next[*http2.RSTStreamFrame](f)
	equal(f.t, "stream", reset.StreamID, id)
	equal(f.t, "code", reset.ErrCode, code)
}

// sync returns when the server has dealt with all that was sent.
func (f *framer) sync() {
	f.t.Helper()
	f.WritePing(false, [8]byte{})
	next[*http2.PingFrame](f)
}

func (f *framer) expectEnd() {
	f.t.Helper()
	newPeer(f.t, f.conn).expectClosedAfterAnything()
}

func (p *peer) expectClosedAfterAnything() {
	p.t.Helper()
	_, err := io.Copy(io.Discard, p.in)
	if timeout, ok := err.(net.Error); ok && timeout.Timeout() {
		p.t.Fatal("want the connection closed")
	}
}

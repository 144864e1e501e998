package websocket

import (
	"bufio"
	"bytes"
	"compress/flate"
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"

	"github.com/brisk/brisk/memconn"
)

var background = context.Background()

var (
	takeover   = compression{deflate: true, sendTakeover: true, receiveTakeover: true, sendWindowBits: maxWindowBits}
	noTakeover = compression{deflate: true, sendWindowBits: maxWindowBits}
)

// A rawPeer is a client that sends and takes single frames.
type rawPeer struct {
	net.Conn
	t  *testing.T
	in *bufio.Reader
}

func pipe() (net.Conn, net.Conn) {
	ends := memconn.NewPipeConns()
	return ends.Conn1(), ends.Conn2()
}

// withPeer runs test on a fake clock, with a server's Conn and its peer.
func withPeer(t *testing.T, s settings, test func(*testing.T, *Conn, *rawPeer)) {
	synctest.Test(t, func(t *testing.T) {
		near, far := pipe()
		c := newConn(near, near, s)
		defer c.CloseNow()
		test(t, c, &rawPeer{far, t, bufio.NewReader(far)})
	})
}

func pair(t testing.TB, s settings) (server, client *Conn) {
	near, far := pipe()
	server = newConn(near, near, s)
	s.client = true
	client = newConn(far, far, s)
	t.Cleanup(func() { server.CloseNow(); client.CloseNow() })
	return server, client
}

// masked returns a client's frame with the given first byte.
func masked(first byte, payload string) string {
	f := frame{masked: true, key: 0x9d4c21f7, length: int64(len(payload))}
	header, body := appendFrame(nil, f), []byte(payload)
	header[0] = first
	f.key.apply(body)
	return string(header) + string(body)
}

// deflated compresses with the standard library, and ends the stream with a flush or a final block.
func deflated(text string, final bool) string {
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestSpeed)
	io.WriteString(w, text)
	if final {
		w.Close()
		return packed.String()
	}
	w.Flush()
	return packed.String()[:packed.Len()-len(flushMarker)]
}

func (p *rawPeer) send(frames string) { io.WriteString(p, frames) }

func (p *rawPeer) next() (frame, []byte) {
	p.t.Helper()
	header, err := p.in.Peek(minHeader)
	must(p.t, err)
	header, err = p.in.Peek(headerSize(header[1]))
	must(p.t, err)
	f, err := parseFrame(header)
	must(p.t, err)
	p.in.Discard(len(header))
	payload := make([]byte, f.length)
	_, err = io.ReadFull(p.in, payload)
	must(p.t, err)
	return f, payload
}

func (p *rawPeer) expect(op opcode) []byte {
	p.t.Helper()
	f, payload := p.next()
	equal(p.t, "opcode", f.op, op)
	return payload
}

func (p *rawPeer) expectClose(code StatusCode) {
	p.t.Helper()
	closed, err := parseClose(p.expect(opClose))
	must(p.t, err)
	equal(p.t, "close code", closed.Code, code)
}

func readError(ctx context.Context, c *Conn) error {
	_, _, err := c.Read(ctx)
	return err
}

func expectMessage(t testing.TB, c *Conn, want string) {
	t.Helper()
	_, got, err := c.Read(background)
	if err != nil || string(got) != want {
		t.Fatalf("read %.60q (%d bytes) and %v, want %.60q (%d bytes)", got, len(got), err, want, len(want))
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	is(t, err, nil)
}

func is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

package proxy

import (
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

// askedUpgrade returns the protocols to which a request asks to switch, or nil. A switch to HTTP/2
// is not passed on: the requests that followed would reach the backend unseen.
func askedUpgrade(h *fields.RequestHeader) []byte {
	if h.HTTP10 || h.Close || !h.Fields.HasToken(fields.Connection, "upgrade") {
		return nil
	}
	protocols := findField(&h.Header, brisk.HeaderUpgrade)
	for protocol := range strings.SplitSeq(mem.String(protocols), ",") {
		name, _, _ := strings.Cut(strings.ToLower(fields.TrimSpace(protocol)), "/")
		if name == "" || name == "h2c" || name == "h2" || name == "http" || name == "tls" {
			return nil
		}
	}
	return protocols
}

// acceptUpgrade takes the backend's connection out of its 101 response.
func (f *flight) acceptUpgrade(h *fields.ResponseHeader, body *msgstate.Body) error {
	protocol := mem.String(findField(&h.Header, brisk.HeaderUpgrade))
	conn, ok := body.Stream.(backendConn)
	if !ok || protocol == "" || !fields.HasToken(mem.String(f.upgrade), protocol) {
		return f.backend.wrap(fmt.Errorf("it switched to protocol %.40q, which was not asked for", protocol))
	}
	dropHopFields(h)
	h.Put(fields.Connection, "Upgrade")
	h.Add(&h.Fields, fields.Other, brisk.HeaderUpgrade, protocol)
	body.Stream, h.Length = nil, 0
	conn = f.backend.count(conn)
	f.tunnel = &tunnel{backend: conn, idleLimit: f.proxy.config.Timeout, leaving: make(chan struct{})}
	if fields.EqualFold(protocol, "websocket") {
		f.tunnel.frames = new(frameWriter)
	}
	f.ctx.SetUserValue(f.tunnel, conn) // so it is closed even if the Server never runs the tunnel
	return nil
}

type halfCloser interface{ CloseWrite() error }

type backendConn interface {
	io.ReadWriteCloser
	halfCloser
}

// A tunnel carries an upgraded connection. It is an exchange.Upgraded.
// Run copies with one goroutine for each direction; GoAway and Abort may come from any other.
type tunnel struct {
	peer, bare  net.Conn // bare is beneath TLS
	backend     backendConn
	frames      *frameWriter  // nil unless it carries a WebSocket
	idleLimit   time.Duration // how long the backend may be silent once the peer has stopped sending
	silence     stopwatch     // runs during a read from the backend
	leaving     chan struct{} // closed by GoAway
	dropped     atomic.Bool   // the backend was closed because nothing more of it is wanted
	writeFailed bool          // to the backend, whose last bytes may still be unread; only the uploading goroutine uses it
}

func (t *tunnel) attach(peer, bare net.Conn) exchange.Upgraded {
	if t.peer, t.bare = peer, bare; t.frames != nil {
		t.frames.peer = deadlineWriter{peer}
	}
	return t
}

// GoAway half-closes the backend's connection. A WebSocket's peer gets a Close frame first,
// which nothing may follow, so a backend that does not take the hint is not waited for.
func (t *tunnel) GoAway() {
	close(t.leaving)
	if t.frames == nil {
		t.backend.CloseWrite()
		return
	}
	t.frames.close(func() {
		t.backend.CloseWrite()
		time.AfterFunc(halfCloseGrace, func() {
			t.dropped.Store(true)
			t.backend.Close()
		})
	})
}

func (t *tunnel) Abort() {
	t.bare.Close()
	go t.backend.Close()
}

// Run copies both ways until the backend ends or the peer is gone.
func (t *tunnel) Run(<-chan struct{}) {
	peer := t.peer
	defer peer.Close()
	sent, received := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(sent)
		if _, err := io.Copy(t, peer); t.writeFailed || err == nil && t.backend.CloseWrite() == nil {
			t.awaitBackendEnd(received)
		}
		t.backend.Close()
	}()
	var down io.Writer = deadlineWriter{peer}
	if t.frames != nil {
		down = t.frames
	}
	_, err := io.Copy(down, t)
	close(received)
	t.backend.Close()
	if half, ok := peer.(halfCloser); ok && err == nil && half.CloseWrite() == nil {
		// Closing with unread input would reset the connection, and the peer could lose the last bytes.
		peer.SetReadDeadline(time.Now().Add(halfCloseGrace))
		<-sent
		_, _ = io.Copy(io.Discard, peer)
	}
}

// maxPeerStall is how long a tunnel's peer may take over one write.
const maxPeerStall = time.Minute

// A deadlineWriter gives each write maxPeerStall. It leaves no deadline behind, since a TLS read may have to write.
type deadlineWriter struct{ peer net.Conn }

func (w deadlineWriter) Write(p []byte) (int, error) {
	w.peer.SetWriteDeadline(time.Now().Add(maxPeerStall))
	defer w.peer.SetWriteDeadline(time.Time{})
	return w.peer.Write(p)
}

// awaitBackendEnd returns when the backend has ended, or has been silent for too long. During a shutdown that is soon.
func (t *tunnel) awaitBackendEnd(received <-chan struct{}) {
	limit, leaving := t.idleLimit, t.leaving
	for left := limit; limit < 0 || left > 0; left = limit - t.silence.read() {
		var expired <-chan time.Time
		if limit > 0 {
			expired = time.After(left)
		}
		select {
		case <-received:
			return
		case <-expired:
		case <-leaving:
			select { // the backend may have something to say to the half-close
			case <-received:
				return
			case <-time.After(halfCloseGrace):
			}
			limit, leaving = halfCloseGrace, nil
		}
	}
}

// Read reads from the backend.
func (t *tunnel) Read(p []byte) (int, error) {
	t.silence.start()
	defer t.silence.stop()
	n, err := t.backend.Read(p)
	if err != nil && t.dropped.Load() {
		err = io.EOF
	}
	return n, err
}

// Write writes to the backend.
func (t *tunnel) Write(p []byte) (int, error) {
	n, err := t.backend.Write(p)
	t.writeFailed = err != nil
	return n, err
}

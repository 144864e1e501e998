package h1

import (
	"bytes"
	"net"
	"time"

	"github.com/brisk/brisk/internal/engine"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/serve/socket"
)

// Hijack implements exchange.Transport.
func (w *workspace) Hijack(how exchange.Takeover) (_ net.Conn, err error) {
	c := w.conn
	if w.hijacking = true; how.Respond != nil {
		err = how.Respond()
	}
	w.keepAlive = false
	if !w.EndUpload() {
		return nil, socket.ErrDone
	}
	if err == nil && w.lent.Load() && c.Config.WriteTimeout <= 0 && len(w.out) > 0 {
		_, err = c.Net.Write(w.out) // under the deadline with which upgraders bound their handshake, on ctx.Conn()
		w.out, c.Failed = w.out[:0], err != nil
	}
	if err == nil {
		err = w.Flush()
	}
	if err != nil {
		return nil, err
	}

	c.stopWatching()
	hijacked := &hijackedConn{Conn: c.Net, buffered: bytes.Clone(w.buffered()), watcher: c.watcher.Load()}
	if how.InHandler && hijacked.watcher != nil {
		hijacked.buffered, hijacked.watcher = append(hijacked.buffered, c.interruptWatcher()...), nil
	}
	if c.Engine != nil && (!how.KeepPoller || c.Engine.Detached()) {
		detached, err := c.Engine.Detach()
		if err != nil {
			return nil, err
		}
		if c.Plain {
			hijacked.Conn = detached
		}
	} else {
		hijacked.socket, hijacked.plain = c.Engine, c.Plain
	}
	w.streaming.Store(false)
	w.uploading.Store(false)
	c.Net.SetDeadline(time.Time{})
	c.Report(exchange.StateHijacked)
	if how.InHandler {
		c.Phase.Store(socket.Hijacked)
	}
	return hijacked, nil
}

// CanParkBody reports whether the engine could go on with a chunked response by itself.
func (w *workspace) CanParkBody() bool { return w.conn.OnEngine() && !w.http10 && !w.uploading.Load() }

// A hijackedConn is a connection with the input that the server had read ahead.
type hijackedConn struct {
	net.Conn
	buffered []byte
	watcher  *watcher
	socket   engine.Conn // nil unless the connection is still on the engine
	plain    bool
}

// EngineSocket returns the socket beneath h, or nil if that is not on the engine.
// It reports whether h adds nothing to it.
func (h *hijackedConn) EngineSocket() (socket engine.Conn, plain bool) {
	return h.socket, h.plain && len(h.buffered) == 0
}

func (h *hijackedConn) Read(p []byte) (int, error) {
	if len(h.buffered) > 0 {
		n := copy(p, h.buffered)
		h.buffered = h.buffered[n:]
		return n, nil
	}
	if w := h.watcher; w != nil && len(p) > 0 {
		h.watcher = nil
		return w.Read(p)
	}
	return h.Conn.Read(p)
}

// UnsafeConn returns the connection itself, which lacks the input that was read ahead.
func (h *hijackedConn) UnsafeConn() net.Conn { return h.Conn }

// ReadAhead returns that input. If the handler itself has hijacked the connection, no more is on its way.
func (h *hijackedConn) ReadAhead() []byte { return h.buffered }

// CloseWrite half-closes the connection, or closes it if it cannot do that.
func (h *hijackedConn) CloseWrite() error {
	if socket.CloseWrite(h.Conn) {
		return nil
	}
	return h.Close()
}

// Package websocket speaks the WebSocket protocol (RFC 6455), with optional compression (RFC 7692).
// A request handler calls [Accept] or [Serve], and a client calls [Dial]; all end up with a [Conn].
// Serve takes callbacks, and keeps no goroutine for a connection that is idle on the engine.
//
// # Cancellation
//
// Half a frame cannot be taken back, so a read or write that is cancelled or times out while it
// is under way closes the connection. A call that gives up while it still waits for its turn leaves it open.
//
// # Errors
//
// A closed connection answers every read and write with the reason that it closed:
//
//   - a [CloseError] after a Close frame, after the peer broke the protocol, and with
//     [StatusAbnormalClosure] after the transport failed;
//   - the context's error after a cancellation;
//   - [os.ErrDeadlineExceeded] after a timeout;
//   - [net.ErrClosed] after [Conn.CloseNow], and for a write that follows our Close frame.
//
// # Default timeouts
//
// Where the options set none, a frame that is being read or written must make progress every 60 s.
// A read that waits for a frame pings the peer after each minute of silence, and gives up after 620 s of it.
//
// The package imports brisk, its internal packages and klauspost/compress.
package websocket

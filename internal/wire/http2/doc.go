// Package http2 is the wire format of HTTP/2 (RFC 9113) and its header compression (RFC 7541), for
// servers and clients alike: bytes in, bytes out, with no I/O, no locks and no clock.
//
// A Conn is one end of a connection. Its driver passes what it has read to Receive, acts on the
// Event, calls the Send methods, and writes Out to the peer. Section numbers without an RFC are those of RFC 9113.
//
// It imports only http1, fields and the packages below them.
package http2

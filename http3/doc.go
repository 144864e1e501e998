// Package http3 serves a brisk server over HTTP/3, and lets a brisk client call over it. QUIC is quic-go's.
//
// Handlers, limits, hooks, Stats and Shutdown are the server's own, as over TCP.
// It is a module of its own, so that programs without HTTP/3 do not depend on QUIC.
package http3

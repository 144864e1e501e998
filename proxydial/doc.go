// Package proxydial makes dial functions that reach a host through an HTTP or SOCKS5 proxy.
// Give one to a client's Dial field.
//
// A proxy is written as [scheme://][user:password@]host[:port]. The schemes are http, which is the
// default, https, socks5 and socks5h. An HTTP proxy is asked for a tunnel with CONNECT, whatever the
// target's scheme. Every kind of proxy resolves the target's name itself.
//
// It imports client, the internal packages below that, and golang.org/x/net.
package proxydial

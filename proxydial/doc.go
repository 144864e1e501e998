// Package proxydial lets a client reach hosts through an HTTP or SOCKS5 proxy. Give [FromEnvironment] or
// [Via] to a Client's ConfigureClient field, or one of the dial functions to any client's Dial field.
//
// A proxy is written as [scheme://][user:password@]host[:port]. The schemes are http, which is the
// default, https, socks5 and socks5h. A dial function asks an HTTP proxy for a tunnel with CONNECT, whatever
// the target's scheme. Every kind of proxy resolves the target's name itself.
//
// It imports client, the internal packages below that, and golang.org/x/net.
package proxydial

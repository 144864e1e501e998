// Package client makes HTTP calls.
//
// A [Client] calls any host, through one [HostClient] for each, which keeps that host's connections.
// An [LBClient] spreads calls over several backends, and a [PipelineClient] sends many requests down
// one connection without waiting for the answers. All are safe for concurrent use, and their zero
// values work. The root package re-exports everything here.
//
// A request and a response belong to a call until it returns, and no longer, however it ends.
//
// It imports message, hook and the internal packages below them.
package client

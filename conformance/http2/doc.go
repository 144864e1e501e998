// Package http2 holds the tests that put brisk's HTTP/2 server before h2spec and real clients.
// They run in a network namespace that has only loopback, and so need Linux.
package http2

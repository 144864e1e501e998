// Package http3 has only tests: the HTTP/3 server under clients that are not ours, behind a lossy relay, and with Fiber.
// They run in a network namespace with only loopback.
package http3

// Package acme has the brisk command order and renew certificates from Pebble, the test authority of Let's Encrypt.
// The tests run in a network namespace with only loopback.
package acme

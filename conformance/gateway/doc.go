// Package gateway tests package proxy at full size, in processes of its own, and between a gRPC client and server.
// It holds only tests.
package gateway

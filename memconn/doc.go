// Package memconn connects a client and a server inside one process, with no sockets.
//
// Its connections are buffered, have working deadlines and are safe for concurrent use.
// Made inside a testing/synctest bubble, they block durably and follow the bubble's clock.
//
// The package imports only the standard library and brisk's memory pools.
package memconn

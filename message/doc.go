// Package message holds what an HTTP exchange is made of: requests and responses, their headers,
// URIs, query arguments and cookies. Package brisk re-exports all of it.
//
// The zero value of every type is ready to use. None may be copied, or used by two goroutines at
// once, even for reading. Setters copy their arguments. The bytes that a getter returns belong to
// the value: they are valid until it is reset, parsed into, copied into or released, so copy what
// must last longer. A value that is reused soon stops allocating.
//
// The package may import hook, compress and the internal packages that do no I/O on sockets.
package message

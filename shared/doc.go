// Package shared keeps state that all the workers of a prefork server see: counters, caches and
// the servers' statistics. The same code works in a program of one process.
//
// Counters and caches live in memory that the master owns. They survive reloads and the death of
// any worker, and end with the master. No operation takes a lock, so a worker that is killed or
// stopped halfway through one leaves no torn value. Reads never wait. A write waits only if four or more
// workers are stopped in the middle of writes to the same part of a cache, until they resume or are replaced.
//
// On Linux the memory is an anonymous file. On FreeBSD and macOS it is an unlinked file in the temporary
// directory, whose pages may be written to disk.
//
// Windows cannot share the memory: there a worker's [OpenCounter] and [OpenCache] return an error.
//
// The package may import the root package and those below it.
package shared

// Package differential holds tests that make the same seeded random calls on brisk and on the real
// fasthttp, and compare what comes back. A failure shows the shortest sequence of calls found.
// Where another peer defines the behaviour, the tests run beside that: net/http's client for the
// cookie jar, http.ServeContent for preconditions and ranges, and go-proxyproto for the PROXY protocol.
//
// To cover a type, describe it in a subject and pass that to compare. To look further than a normal
// run does, give -scale=50 and another -seed.
package differential

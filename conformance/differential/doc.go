// Package differential holds tests that make the same seeded random calls on brisk and on the real
// fasthttp, and compare what comes back. A failure shows the shortest sequence of calls found.
//
// To cover a type, describe it in a subject and pass that to compare. To look further than a normal
// run does, give -scale=50 and another -seed.
package differential

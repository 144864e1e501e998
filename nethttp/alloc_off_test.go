//go:build race || briskdebug

package nethttp_test

const countsAllocations = false

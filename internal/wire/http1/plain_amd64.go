//go:build !purego

package http1

// findPlainLines is findPlainLinesPortably, sixteen bytes at a time. It stops early at a name that is
// not all letters, digits and dashes, and where it would have to load bytes beyond the capacity of in.
//
//go:noescape
func findPlainLines(in []byte, pos int, lines *plainLines) int

//go:build !amd64 || purego

package http1

func findPlainLines(in []byte, pos int, lines *plainLines) int {
	return findPlainLinesPortably(in, pos, lines)
}

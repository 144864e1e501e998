//go:build !linux

package serve

import "io"

// sendFile reports false: here files are copied like any other stream.
func (*conn) sendFile(io.Reader, int64) (bool, error) { return false, nil }

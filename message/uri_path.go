package message

import (
	"bytes"
	"runtime"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
)

// backslashSeparates is set where the file system would follow `\..\` out of a directory.
const backslashSeparates = runtime.GOOS == "windows"

// normalPath returns original decoded and normalised, in the arena. It decodes first, so that
// "%2e%2e" climbs no higher than ".." does.
func normalPath(a *mem.Arena, original []byte) []byte {
	path := bytesconv.AppendUnquoted(append(a.Room(1+len(original)), '/'), original)
	if backslashSeparates {
		for i, c := range path {
			if c == '\\' {
				path[i] = '/'
			}
		}
	}
	return a.Keep(removeDotSegments(path))
}

// removeDotSegments resolves ".", ".." and repeated slashes in place (RFC 3986, 5.2.4). The path
// starts with a slash. Each byte is written once and taken back at most once, so the time is linear.
func removeDotSegments(path []byte) []byte {
	out := path[:1] // ends in a slash until the last segment is written
	for rest := path[1:]; len(rest) > 0; {
		n := bytes.IndexByte(rest, '/') + 1
		if n == 0 {
			n = len(rest)
		}
		switch segment := rest[:n]; string(segment) {
		case "/", ".", "./":
		case "..", "../":
			if len(out) > 1 {
				out = out[:bytes.LastIndexByte(out[:len(out)-1], '/')+1]
			}
		default:
			out = append(out, segment...)
		}
		rest = rest[n:]
	}
	return out
}

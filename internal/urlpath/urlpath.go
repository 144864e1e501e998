// Package urlpath cleans and compares the paths of request targets while they are still escaped, so that
// what is passed on to another server keeps its meaning: there "a%2Fb" is not "a/b".
// It imports only bytesconv, mem and the standard library.
package urlpath

import (
	"bytes"
	"strings"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
)

// AppendClean appends an escaped path to an empty dst, without its empty and dot segments, escaped ones included.
// It reports false if some servers would still find a dot segment in it, as in "..%2F", `..\` or "..;".
func AppendClean(dst, path []byte) (_ []byte, ok bool) {
	dst = append(dst, '/') // it ends in a slash until the last segment is written
	var room [128]byte
	for segment := range bytes.SplitAfterSeq(path, []byte("/")) {
		switch name := bytesconv.AppendUnquoted(room[:0], bytes.TrimSuffix(segment, []byte("/"))); string(name) {
		case "", ".":
		case "..":
			dst = dst[:max(1, bytes.LastIndexByte(dst[:len(dst)-1], '/')+1)]
		default:
			for len(name) > 0 {
				var part []byte
				if part, name = cutLooseSegment(name); string(part) == "." || string(part) == ".." {
					return dst, false
				}
			}
			dst = append(dst, segment...)
		}
	}
	return dst, true
}

// CutPrefix returns what follows prefix in an escaped path, if that is nothing or starts with a slash.
// prefix is not escaped, and has no final slash. An escaped slash separates nothing.
func CutPrefix(path []byte, prefix string) (rest []byte, ok bool) {
	for i := range len(prefix) {
		if len(path) == 0 {
			return nil, false
		}
		c, size := path[0], 1
		if c == '%' {
			if plain, ok := bytesconv.Unescape(path); ok && plain != '/' {
				c, size = plain, 3
			}
		}
		if c != prefix[i] {
			return nil, false
		}
		path = path[size:]
	}
	return path, len(path) == 0 || path[0] == '/'
}

// MayHavePrefix reports whether some server would take an unescaped path to be prefix or beneath it. Servers
// ignore letter case, a segment's parameters or its final dots and spaces, split at backslashes, add ".html",
// keep compressed copies beside a file, or answer for a folder with its index file.
func MayHavePrefix(path []byte, prefix string) bool {
	for want := range strings.SplitSeq(prefix, "/") {
		var segment []byte
		for len(segment) == 0 && len(path) > 0 && want != "" {
			segment, path = cutLooseSegment(path)
		}
		isIndex := len(segment) == 0 && strings.EqualFold(want[:min(len(want), len("index."))], "index.")
		if !isIndex && !strings.EqualFold(stem(mem.String(segment)), stem(want)) {
			return false
		}
	}
	return true
}

// stem returns what the names of one file have in common.
func stem(name string) string {
	name = strings.TrimRight(name, ". ")
	for _, suffix := range [...]string{".gz", ".br", ".zst", ".html"} {
		if n := len(name) - len(suffix); n >= 0 && strings.EqualFold(name[n:], suffix) {
			name = name[:n]
		}
	}
	return name
}

// cutLooseSegment splits at the first slash or backslash, and drops the segment's parameters.
func cutLooseSegment(path []byte) (segment, rest []byte) {
	segment = path
	for i, c := range path {
		switch {
		case c == ';' && len(segment) > i:
			segment = path[:i]
		case c == '/' || c == '\\':
			return segment[:min(i, len(segment))], path[i+1:]
		}
	}
	return segment, nil
}

// Package location resolves the target of a redirect, for the server that sends it and the client that follows it.
// It imports only message and the packages below that.
package location

import (
	"bytes"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/message"
)

// Resolve moves u to where reference leads from it (RFC 3986, 5.2). Unlike after URI.Update, the path keeps
// its escapes and its empty segments: to another server, or in a signature, "a%2Fb" is not "a/b".
// A relative reference starts from u's path as it was given if u has DisablePathNormalizing.
func Resolve(u *message.URI, reference []byte) error {
	if !u.DisablePathNormalizing {
		path := bytesconv.AppendQuotedPath(mem.Get(3*len(u.Path())), u.Path())
		u.SetPathBytes(path)
		mem.Put(path)
	}
	err := u.UpdateBytesErr(reference)
	path := appendPath(mem.Get(1+3*len(u.PathOriginal())), u.PathOriginal())
	u.SetPathBytes(path)
	mem.Put(path)
	u.DisablePathNormalizing = true
	return err
}

// appendPath appends path to an empty dst, without its dot segments (RFC 3986, 5.2.4).
func appendPath(dst, path []byte) []byte {
	dst = append(dst, '/') // it ends in a slash until the last segment is written
	for segment := range bytes.SplitAfterSeq(bytes.TrimPrefix(path, []byte("/")), []byte("/")) {
		switch string(segment) {
		case ".", "./":
		case "..", "../":
			dst = dst[:max(1, bytes.LastIndexByte(dst[:len(dst)-1], '/')+1)]
		default:
			dst = appendSegment(dst, segment)
		}
	}
	return dst
}

// pathBytes may stand in a path unescaped (RFC 3986, 3.3). So may brackets, for browsers and net/http.
var pathBytes = bytesconv.SetOf(bytesconv.Alphanumeric + "-._~!$&'()*+,;=:@/[]")

// appendSegment escapes only what cannot stand in a URI.
func appendSegment(dst, segment []byte) []byte {
	for i, c := range segment {
		if _, escape := bytesconv.Unescape(segment[i:]); escape || pathBytes[c] {
			dst = append(dst, c)
		} else {
			dst = bytesconv.AppendEscape(dst, c)
		}
	}
	return dst
}

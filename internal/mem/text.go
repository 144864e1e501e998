package mem

import "unsafe"

// Text is what the string and byte twins of a function accept.
type Text interface{ string | []byte }

// String views b as a string. That is sound while b is unchanged, so the result must not be kept.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Bytes views s as bytes. That is sound while nothing writes to them, so the result must not reach a user.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

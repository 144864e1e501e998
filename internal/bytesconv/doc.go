// Package bytesconv converts numbers, dates and percent-encoded text to and from bytes without
// allocating. It may import the standard library and internal/mem.
package bytesconv

// Package bytesconv converts numbers, dates and percent-encoded text to and from bytes without
// allocating. It may import the standard library, internal/errs and internal/mem.
package bytesconv

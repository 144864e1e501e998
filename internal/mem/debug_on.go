//go:build briskdebug

package mem

// Debug is set by the briskdebug build tag: memory is overwritten when it is released, and never reused.
const Debug = true

// Package hook lets an assignment to a re-exported variable reach the package that owns it.
//
// Go can alias a type but not a variable, so brisk.DefaultTransport and
// fasthttp.DefaultTransport are copies of client.DefaultTransport. Each re-exporting package
// calls [Register] for its copies, and the owner reads the variable through [Value].
// Programs have no need to import this package. It imports only the standard library.
package hook

import (
	"sync/atomic"
	"unsafe"
)

// A link ties one copy to the variable that it was made from.
type link struct {
	original, duplicate unsafe.Pointer
	initial             unsafe.Pointer // what the copy held when it was registered
	next                *link
}

// lists only grow, newest first. There are several so that a client, which reads a variable in every call, walks few links.
var lists [61]atomic.Pointer[link]

func listOf(original unsafe.Pointer) *atomic.Pointer[link] {
	return &lists[uintptr(original)%uintptr(len(lists))]
}

// Register records that *duplicate is a copy of *original, which may itself be a registered copy.
// Call it while the package that holds the copy is initialized.
func Register[T any](original, duplicate *T) {
	initial := *duplicate
	l := &link{original: unsafe.Pointer(original), duplicate: unsafe.Pointer(duplicate), initial: unsafe.Pointer(&initial)}
	for links := listOf(l.original); ; {
		l.next = links.Load()
		if links.CompareAndSwap(l.next, l) {
			return
		}
	}
}

// Value returns the value in force for the variable *original: that of a copy which the program
// has assigned to, the outermost one first, or else its own. It takes no lock and does not allocate.
// As with any variable, an assignment must not race with the reading.
func Value[T any](original *T) T {
	for l := listOf(unsafe.Pointer(original)).Load(); l != nil; l = l.next {
		if l.original != unsafe.Pointer(original) {
			continue
		}
		// Register took all three pointers from values of one type, which the match shows to be T.
		if v := Value((*T)(l.duplicate)); !identical(&v, (*T)(l.initial)) {
			return v
		}
	}
	return *original
}

// identical compares memory, since == refuses maps and functions and can panic on interfaces.
// It reads exactly the bytes of the two values.
func identical[T any](a, b *T) bool {
	size := unsafe.Sizeof(*a)
	if size == unsafe.Sizeof([2]uintptr{}) && unsafe.Alignof(*a) == unsafe.Alignof(uintptr(0)) { // an interface, without a call
		return *(*[2]uintptr)(unsafe.Pointer(a)) == *(*[2]uintptr)(unsafe.Pointer(b))
	}
	return unsafe.String((*byte)(unsafe.Pointer(a)), size) == unsafe.String((*byte)(unsafe.Pointer(b)), size)
}

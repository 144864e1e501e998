// Package nocopy lets go vet flag copies of a struct. It imports nothing.
package nocopy

// Marker makes go vet report every copy of a struct that has it as its first field.
type Marker struct{}

// Lock is what go vet looks for. It does nothing.
func (*Marker) Lock() {}

// Unlock is what go vet looks for. It does nothing.
func (*Marker) Unlock() {}

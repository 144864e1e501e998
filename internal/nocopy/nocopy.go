// Package nocopy lets go vet flag copies of a struct. It imports nothing.
package nocopy

// Marker, as the first field of a struct, makes go vet report every copy of that struct.
type Marker struct{}

// Lock is what go vet looks for. It does nothing.
func (*Marker) Lock() {}

// Unlock is what go vet looks for. It does nothing.
func (*Marker) Unlock() {}

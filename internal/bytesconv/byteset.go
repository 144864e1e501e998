package bytesconv

// Alphanumeric is the ASCII letters and digits, from which most sets start.
const Alphanumeric = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

// A Set says of each byte whether it is a member.
type Set [256]bool

// SetOf returns the set of the bytes in members.
func SetOf(members string) (s Set) {
	for i := range len(members) {
		s[members[i]] = true
	}
	return s
}

// Skip returns the index of the first byte of b, from i on, that is no member, or len(b).
func (s *Set) Skip(b []byte, i int) int {
	for uint(i) < uint(len(b)) && s[b[i]] {
		i++
	}
	return i
}

// HasAll reports whether every byte of b is a member.
func (s *Set) HasAll(b []byte) bool { return s.Skip(b, 0) == len(b) }

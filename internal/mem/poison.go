package mem

const poison = "<released by brisk>"

// Poison overwrites b in a Debug build, so that a slice that was kept too long shows it.
func Poison(b []byte) {
	if Debug {
		for i := range b {
			b[i] = poison[i%len(poison)]
		}
	}
}

package fields

import "github.com/brisk/brisk/internal/mem"

// spellings[0] maps a byte inside a word to its normal form, and spellings[1] one that starts a word.
// Both map what no token holds to zero.
var spellings = func() (table [2][256]byte) {
	for c := range 256 {
		switch b := byte(c); {
		case (b|0x20)-'a' < 26:
			table[0][c], table[1][c] = b|0x20, b&^0x20
		case Token[c]:
			table[0][c], table[1][c] = b, b
		}
	}
	return table
}()

// normalize writes the normal form of name to dst, and reports whether name is a token. If not, dst is left half done.
func normalize(dst []byte, name string) bool {
	dst = dst[:len(name)]
	table := &spellings[1]
	for i := range len(name) {
		c := name[i]
		normal := table[c]
		if normal == 0 {
			return false
		}
		dst[i] = normal
		table = &spellings[0]
		if c == '-' {
			table = &spellings[1]
		}
	}
	return true
}

// Normalize gives each word of name a capital and then small letters, in place. It leaves alone what is no token.
func Normalize(name []byte) {
	if Token.HasAll(name) {
		normalize(name, mem.String(name))
	}
}

// CopyNormalized is a copy and Normalize in one pass. dst must have the length of name.
func CopyNormalized(dst, name []byte) {
	if !normalize(dst, mem.String(name)) {
		copy(dst, name)
	}
}

func isNormal(name []byte) bool {
	if isPlainlyNormal(name) {
		return true
	}
	table := &spellings[1]
	for _, c := range name {
		if table[c] != c {
			return false
		}
		table = &spellings[0]
		if c == '-' {
			table = &spellings[1]
		}
	}
	return true
}

// SameVariable reports whether two names are one to CGI, WSGI and Rack, which ignore case and take an underscore for a hyphen.
func SameVariable(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) {
		if a[i] != b[i] && variableByte(a[i]) != variableByte(b[i]) {
			return false
		}
	}
	return true
}

func variableByte(c byte) byte {
	switch {
	case c == '-':
		return '_'
	case c-'a' < 26:
		return c &^ 0x20
	}
	return c
}

// MakeToken puts '_' in place of each byte that no token holds, and reports whether there was one.
// So a name with a colon or a space in it cannot be read as another name.
func MakeToken(b []byte) (changed bool) {
	for i := Token.Skip(b, 0); i < len(b); i = Token.Skip(b, i) {
		b[i], changed = '_', true
	}
	return changed
}

func asToken(name string) string {
	if Token.HasAll(mem.Bytes(name)) {
		return name
	}
	b := []byte(name)
	MakeToken(b)
	return string(b)
}

// spell turns own, a copy of name, into the name as it will be shown.
func (h *Header) spell(own []byte, name string) {
	if h.KeepNameCase || !normalize(own, name) {
		copy(own, name)
		h.renamed = MakeToken(own) || h.renamed
	}
}

// Name returns the name of f as it is shown. Raw is left as it was received.
func (h *Header) Name(f *Field) []byte {
	if !f.Spelled {
		h.respell(f)
	}
	return f.Name
}

func (h *Header) respell(f *Field) {
	f.Spelled = true
	if !h.KeepNameCase && !isNormal(f.Name) {
		f.Name = mem.Copy(&h.Arena, f.Name)
		Normalize(f.Name)
	}
}

// SetKeepNameCase changes the setting for the names to come, and returns what it was.
func (h *Header) SetKeepNameCase(keep bool) (was bool) {
	was = h.KeepNameCase
	if was != keep {
		h.TrailerNames()
		for i := range h.Fields.All {
			h.Name(&h.Fields.All[i])
		}
		h.KeepNameCase = keep
	}
	return was
}

package certs

import "bytes"

// Tidy undoes what editors and pasting do to PEM text, and what would hide its blocks from a decoder:
// byte order marks, UTF-16, other line ends, and indentation.
func Tidy(data []byte) []byte {
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		data = bytes.ReplaceAll(data[2:], []byte{0}, nil) // a block is all ASCII
	}
	data = bytes.ReplaceAll(data, []byte("\xef\xbb\xbf"), nil) // files that were joined have several
	var tidy []byte
	for line := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r == '\r' || r == '\n' }) {
		tidy = append(append(tidy, bytes.TrimSpace(line)...), '\n')
	}
	// Joining a file that lacks its last line end runs two blocks together, and a decoder skips both.
	return bytes.ReplaceAll(tidy, []byte("----------BEGIN"), []byte("-----\n-----BEGIN"))
}
